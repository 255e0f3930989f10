twinbed: 1
extends: alveo-pair
title: Two Alveo cards on a 100 GbE switch
components:
  switch: {model: ethernet.switch, ports: 4}
links:
  link: {between: [w0.qsfp$interface, switch.port0]}
  link1: {between: [switch.port1, w1.qsfp$interface], length: $cable}
