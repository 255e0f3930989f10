twinbed: 1
title: The matrix service
description: >
  A NIC writes UDP packets into a GPU's memory, a persistent kernel gathers two matrices, and their product goes back
  to the client, which checks it. The parts are calibrated; the whole has never been measured.
platform: gpu-server
vars:
  gpu: a100-pcie
  n: 1024
  jobs: 1
  queues: 1
  flows: 1
  send: gpu
  server: repaired
  dialect: v2
  loss: 0
  reorder: 0
  duplicate: 0
  stray: none
  withhold: -1
  interval: 0 s
  window: 1 ms
  batch: {by: server, original: 0, else: 16384}
  copy_round: 0 s
  pacing: 1 ms
  compute: on
  check: {by: compute, off: off, else: on}
  server_dialect: {by: server, original: v2, else: $dialect}  # the published server speaks only v2
  timeout: {by: server, original: 0 s, else: 30 s}  # without one, a hang ends the run as stalled
set: {link.loss: $loss, gpu.compute: $compute}
steps:
  - matmul.server:
      version: $server
      dialect: $server_dialect
      queues: $queues
      send: $send
      window: $window
      batch: $batch
      copy_round: $copy_round
      pacing: $pacing
  - matmul.client:
      n: $n
      jobs: $jobs
      flows: $flows
      dialect: $dialect
      reorder: $reorder
      duplicate: $duplicate
      stray: $stray
      withhold: $withhold
      interval: $interval
      timeout: $timeout
      check: $check
expect:
  - jobs.completed == $jobs
  - findings.wrong-product == 0
