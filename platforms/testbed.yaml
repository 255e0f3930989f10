twinbed: 1
title: Every device, on two hosts and one Ethernet switch
description: >
  The host `client` has the Alveo cards. On `host`, the NIC, the GPU and the SSD share the uplink of a PCIe switch, which
  is narrow on purpose. A tester and a card that only does DMA are there for the steps that need them. Nobody has built
  or measured this whole.
vars:
  revision: 2025
  clock: 300 MHz
  interface: 1
  cable: 2 m
  gpu: a100-pcie
  ssd: p4500
  board: pac_a10
  fmax: preset
  interleave: on
  uplink_gen: 3
  uplink_lanes: 4
components:
  client: {model: host}
  card: {model: pcie.dma_card}

  network: {model: ethernet.switch, ports: 4, buffer: 32 MiB, pause: on}
  tester: {model: ethernet.tester, ip: 192.168.0.3, announce: on}

  host: {model: host}
  switch: {model: pcie.switch, ports: 3}
  nic: {model: nic, ip: 192.168.0.2, announce: on}
  gpu: {model: gpu, preset: $gpu}
  ssd: {model: nvme.ssd, preset: $ssd}
  fpga: {model: aocl.board, preset: $board, fmax: $fmax, interleave: $interleave}

  serial: {model: serial.card}
  uart: {model: mcu.uart}
  mcu: {model: mcu}
  vanilla: {model: mcu.vanilla}
  qvanilla: {model: mcu.qvanilla}
  qvanilla_timed: {model: mcu.qvanilla_timed}
links:
  card_slot: {between: [client.port2, card.pcie]}
  link: {between: [network.port2, nic.port], length: $cable}
  tester_link: {between: [tester.port, network.port3], length: $cable}
  uplink: {between: [host.port0, switch.upstream], gen: $uplink_gen, lanes: $uplink_lanes}
  nic_slot: {between: [switch.port0, nic.pcie]}
  gpu_slot: {between: [switch.port1, gpu.pcie]}
  ssd_slot: {between: [switch.port2, ssd.pcie]}
  fpga_slot: {between: [host.port1, fpga.pcie]}
  serial_slot: {between: [host.port2, serial.pcie]}
connect:
  - serial.line -> uart.line
  - mcu.bus -> uart.bus
  - mcu.bus -> vanilla.bus
  - mcu.bus -> qvanilla.bus
  - mcu.bus -> qvanilla_timed.bus
repeat:
  alveo_cards:
    for: {k: 0..1}
    components:
      w$k: {model: alveo, design: vnx-both, revision: $revision, clock: $clock}
    links:
      w$(k)_slot: {between: [client.port$k, w$k.pcie]}
      w$(k)_link: {between: [w$k.qsfp$interface, network.port$k], length: $cable}
