twinbed: 1
extends: testbed/pipeline
title: A dirty fibre loses frames, and spoils no result
description: The switch cuts through and passes damaged frames on. The NIC drops them, so look for the cause one link earlier.
vars: {n: 256, jobs: 10, attempts: 20}
faults:
  - {at: 0 s, target: w0_link, bit_error_rate: 1e-7}
expect:
  - result.correct == 1
  - nic.rx_crc_errors_phy == findings.bit-errors
