twinbed: 1
title: Up to eight pairs of a GPU and an SSD, under one PCIe switch with one uplink
description: After the testbed of NTHU-LSALAB/ECS2, whose links are not published and are taken to be gen3.
vars:
  gpu: v100-pcie
  ssd: p4500
  pairs: 1
  gen: 3  # of the switch
  lanes: 16  # of its uplink
  installed: $pairs
  # As in pcopybw, 0 pairs are 1, and more than 8 are 8.
  numbers: {by: installed, 0: 0..0, 1: 0..0, 2: 0..1, 3: 0..2, 4: 0..3, 5: 0..4, 6: 0..5, 7: 0..6, else: 0..7}
components:
  host: {model: host, cores: 18}
  switch: {model: pcie.switch, ports: 20, gen: $gen, latency: 100 ns}
links:
  uplink: {between: [host.port0, switch.upstream], lanes: $lanes}
repeat:
  pairs:
    for: {n: $numbers}
    components:
      gpu$n: {model: gpu, preset: $gpu}
      ssd$n: {model: nvme.ssd, preset: $ssd}
    links:
      gpu$(n)_slot: {between: [switch.port$n, gpu$n.pcie]}
      ssd$(n)_slot: {between: [switch.port1$n, ssd$n.pcie]}
