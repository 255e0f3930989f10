twinbed: 1
title: The CMAC and network layer of VNx, for designs that add their own kernels
description: Extend it, and connect networklayer_N.to_app and networklayer_N.from_app of each interface.
incomplete: true
vars:
  interfaces: [0, 1]  # upstream's builds are if0: [0], if1: [1] and if3: [0, 1]
repeat:
  stack:
    for: {i: $interfaces}
    components:
      cmac_$i: {model: vnx.cmac}
      networklayer_$i: {model: vnx.networklayer}
    connect:
      - networklayer_$i.to_cmac -> cmac_$i.in
      - cmac_$i.out -> networklayer_$i.from_cmac
    ports:
      qsfp$i: cmac_$i.line
