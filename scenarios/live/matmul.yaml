twinbed: 1
title: The matrix service, for real clients
description: >
  Real datagrams go through a simulated NIC into a GPU's memory, and the product goes back to `reply_port` on the
  client's computer, or with 0 to the port from which it sent.
platform:
  extends: gpu-server
  components:
    tester:
    bridge:
      model: bridge.udp
      listen: $listen
      to_ip: 192.0.2.2
      to_port: 2574
      from_port: 40000
      ports: 256
      reply_port: $reply_port
      reply_spacing: $reply_spacing
      time: $time
      settle: 1 s
  links:
    link: {between: [bridge.port, nic.port]}
vars:
  listen: 127.0.0.1:2574
  reply_port: 5678
  reply_spacing: 200 us  # a socket of the usual size then lasts a client 18 ms
  dialect: v2
  jobs: 0  # until interrupted
  time: paced
  send: gpu
  timeout: 2 s
  forever: {by: jobs, 0: on, else: off}
steps:
  # The bridge knows its clients by their source ports, and itself turns to reply_port.
  - matmul.server: {reply_port: 0, dialect: $dialect, jobs: $jobs, send: $send, timeout: $timeout}
  - listen: {forever: $forever}
expect:
  - findings.job-timeout == 0
