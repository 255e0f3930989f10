twinbed: 1
title: A buffer sent from one Alveo card to another
description: VNx's basic design. mm2s sends random bytes from HBM, s2mm stores them, and the host compares the two.
platform: alveo-pair
vars:
  revision: 2025
  clock: 300 MHz
  size: 140800
  cable: 2 m
  fec: off
  design: vnx-basic
steps:
  - vnx.transfer: {near: w0, far: w1, interface: $interface, size: $size, fec: $fec}
expect:
  - data.match == 1
