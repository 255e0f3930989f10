twinbed: 1
title: A NIC and a GPU under one PCIe switch, with a tester on the NIC's 100 GbE port
vars:
  gpu: a100-pcie
  gen: 4  # of the NIC's slot
  lanes: 16
  pause: on
components:
  host: {model: host}
  switch: {model: pcie.switch, ports: 2}
  nic: {model: nic, pause: $pause}
  gpu: {model: gpu, preset: $gpu}
  tester: {model: ethernet.tester}
links:
  uplink: {between: [host.port0, switch.upstream], gen: 4}
  nic_slot: {between: [switch.port0, nic.pcie], gen: $gen, lanes: $lanes}
  gpu_slot: {between: [switch.port1, gpu.pcie]}
  link: {between: [tester.port, nic.port]}
