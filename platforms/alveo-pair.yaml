twinbed: 1
title: Two Alveo cards joined by a cable
vars:
  revision: 2025
  clock: 300 MHz
  design: vnx-benchmark
  interface: 1
  cable: 2 m
components:
  w0: {model: alveo, design: $design, revision: $revision, clock: $clock}
  w1: {model: alveo, design: $design, revision: $revision, clock: $clock}
links:
  link: {between: [w0.qsfp$interface, w1.qsfp$interface], length: $cable}
