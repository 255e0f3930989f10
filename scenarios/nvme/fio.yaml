twinbed: 1
title: fio on a simulated drive
description: >-
  Runs the job file or iolog that `job` names. Without one it runs a job of the variables from rw to runtime. The report
  of each job is in console.txt.
platform: ssd-host
vars:
  ssd: p4500
  job: ""
  options: ""
  rw: randread
  bs: 4k
  iodepth: 32
  numjobs: 1
  ioengine: libaio
  runtime: 300ms
  built_in:
    by: job
    empty: |
      [$rw]
      filename=/dev/nvme0n1
      direct=1
      rw=$rw
      bs=$bs
      iodepth=$iodepth
      numjobs=$numjobs
      ioengine=$ioengine
      group_reporting
      time_based
      ramp_time=20ms
      runtime=$runtime
    else: ""
  # The second is the host of the SYSTOR paper, fitted to its libaio at depths 1 and 128.
  linux: usual
  interrupt_time: {by: linux, usual: 500 ns, systor: 5.86 us}
  wake_latency: {by: linux, usual: 1.5 us, systor: 70 us}
set: {host.interrupt_time: $interrupt_time, host.wake_latency: $wake_latency}
steps:
  - nvme.fio: {file: $job, job: $built_in, options: $options}
published:
  - source: Lenovo's product guide for the Intel P4500
    when: {ssd: p4500}
    role: fitted
    tolerance: 10%
    figures:
      - {when: {rw: read, bs: 128k}, metric: bandwidth, value: 3.2 GB/s}
      - {when: {rw: write, bs: 128k}, metric: bandwidth, value: 1.05 GB/s}
      - {when: {iodepth: 64, numjobs: 4}, metric: iops, value: 490000 /s}
      - {when: {rw: randwrite, iodepth: 64, numjobs: 4}, metric: iops, value: 38000 /s}
      - metric: latency.p50  # the guide calls them typical
        when: {iodepth: 1}
        figures:
          - {when: {rw: read}, value: 10 us}
          - {when: {rw: randread}, value: 85 us}
          - {when: {rw: write}, value: 13 us}
          - {when: {rw: randwrite}, value: 20 us}
  - source: AnandTech's reviews of the Optane SSD DC P4800X, with Intel's specifications
    tolerance: 10%
    role: predicted
    figures:
      - when: {ssd: p4800x}
        figures:
          - {when: {rw: read, bs: 64k}, metric: bandwidth, value: 2.4 GB/s, role: fitted}
          - {when: {rw: write, bs: 64k}, metric: bandwidth, value: 2.0 GB/s, role: fitted}
          - {when: {rw: randwrite, iodepth: 16}, metric: iops, value: 500000 /s}
          - when: {iodepth: 1}
            figures:
              - {metric: iops, value: 108300 /s, role: fitted}
              - {metric: latency.mean, value: 8.9 us, role: fitted}
              - {metric: latency.p99, value: 10 us}
          - when: {iodepth: 16}
            figures:
              - {metric: iops, value: 550000 /s}
              - {metric: iops, value: 584800 /s}
              - {metric: latency.mean, value: 25.5 us}
              - metric: latency.p99
                value: 41 us
                known_miss: The twin's controller serves commands in order, and its host has no jitter, so the tail is too short
      - when: {ssd: p3700, iodepth: 1}
        role: fitted
        figures:
          - {metric: iops, value: 12800 /s}
          - {metric: latency.mean, value: 77.9 us}
          - {metric: latency.p99, value: 96 us}
  - source: The P3700's data sheet, as spdk/spdk issue 415 quotes it
    when: {ssd: p3700}
    role: fitted
    tolerance: 10%
    figures:
      - {when: {rw: read, bs: 128k}, metric: bandwidth, value: 2.8 GB/s}
      - {when: {rw: write, bs: 128k}, metric: bandwidth, value: 1.9 GB/s}
      - {when: {numjobs: 4}, metric: iops, value: 460000 /s}
      - {when: {rw: randwrite, numjobs: 4}, metric: iops, value: 90000 /s}
  - source: Puget Systems' specifications of the Samsung 970 PRO
    when: {ssd: 970-pro}
    role: predicted
    tolerance: 10%
    figures:
      - {when: {rw: read, bs: 128k}, metric: bandwidth, value: 3.5 GB/s}
      - {when: {rw: write, bs: 128k}, metric: bandwidth, value: 2.3 GB/s}
      - {when: {numjobs: 4}, metric: iops, value: 370000 /s, role: fitted}
      - {when: {rw: randwrite, numjobs: 4}, metric: iops, value: 500000 /s, role: fitted}
  - source: Understanding Modern Storage APIs (SYSTOR 2022), figure 2a and the data sheet that it quotes
    when: {ssd: p3600}
    metric: iops
    role: fitted
    tolerance: 10%
    figures:
      - {when: {iodepth: 64, numjobs: 4}, value: 320000 /s}
      - {when: {rw: randwrite, numjobs: 4}, value: 30000 /s}
      - when: {ioengine: spdk}
        figures:
          - {when: {iodepth: 1}, value: 10400 /s}
          - {when: {iodepth: 16}, value: 132900 /s}
          - {when: {iodepth: 128}, value: 305900 /s}
      - when: {linux: systor}
        figures:
          - {when: {iodepth: 1}, value: 5800 /s}
          - when: {iodepth: 16}
            value: 72600 /s
            role: predicted
            known_miss: That host is slow for a reason that is not known, and one wake-up latency does not explain it at every depth
          - {when: {iodepth: 128}, value: 144900 /s}
  - source: axboe/fio issue 406
    when: {ssd: p3600-2tb, rw: read, bs: 512k}
    metric: bandwidth
    role: fitted
    tolerance: 10%
    figures:
      - {when: {iodepth: 1}, value: 1563 MiB/s}
      - {when: {iodepth: 8}, value: 3012 MiB/s}
      - {when: {iodepth: 16}, value: 3004 MiB/s}
      - {when: {iodepth: 32}, value: 2983 MiB/s}
      - {when: {iodepth: 128}, value: 3015 MiB/s}
      - {when: {iodepth: 32}, value: 2.6 GB/s, role: predicted, known_miss: "This is the data sheet's figure, which the measured drive beat by a fifth"}
