twinbed: 1
title: Two cards on a cable, and a drive
description: Each card gets a host of its own.
vars:
  revision: 2025
  clock: {by: revision, 2021: 292 MHz, else: 300 MHz}
  cable: 2 m
components:
  host: {model: host}
  ssd: {model: nvme.ssd, preset: preset.yaml}
links:
  link: {between: [w0.qsfp1, w1.qsfp1], length: $cable}
  slot: {between: [host.port0, ssd.pcie], gen: 3, lanes: 4}
repeat:
  cards:
    for: {k: 0..1}
    components:
      w$k: {model: alveo, design: design.yaml, revision: $revision, clock: $clock}
