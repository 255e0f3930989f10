twinbed: 1
title: An Alveo card that real programs reach over UDP, without privileges
description: >
  A datagram that is sent to `listen` reaches the card at that same address and port, from `host_ip` and the sender's
  own port.
vars:
  revision: 2025
  clock: 300 MHz
  design: vnx-basic
  interface: 0
  listen: 127.0.0.12:62781
  host_ip: 127.0.0.1
  reply_spacing: 50 us  # or a burst from the card overflows a socket of the usual size
components:
  w0: {model: alveo, design: $design, revision: $revision, clock: $clock}
  bridge: {model: bridge.udp, listen: $listen, ip: $host_ip, reply_spacing: $reply_spacing}
links:
  link: {between: [bridge.port, w0.qsfp$interface]}
