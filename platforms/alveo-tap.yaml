twinbed: 1
title: An Alveo card on a TAP device of this computer
description: It needs the right to make or open that device.
vars:
  revision: 2025
  clock: 300 MHz
  design: vnx-basic
  interface: 0
  tap: twinbed0
components:
  w0: {model: alveo, design: $design, revision: $revision, clock: $clock}
  bridge: {model: bridge.ethernet, interface: $tap}
links:
  link: {between: [bridge.port, w0.qsfp$interface]}
