twinbed: 1
title: A matrix product on a GPU
description: One cuBLAS SGEMM between two events. It is really computed and checked, unless compute is off.
platform: gpu-host
vars:
  gpu: v100-sxm2
  m: 4096
  n: 4096
  k: 4096
  compute: on
  overhead: {by: gpu, v100-sxm2: 61 us, else: 2 us}  # fitted: the V100's measurements have 70 us of fixed cost
set: {gpu.compute: $compute}
steps:
  - gpu.sgemm: {m: $m, n: $n, k: $k, overhead: $overhead}
expect:
  - findings.wrong-product == 0
published:
  - metric: kernel.time
    tolerance: 15%
    role: fitted
    shortcut: {compute: off}
    figures:
      - source: hma02/cublasHgemm-P100, README.md. The mean of 10 calls
        figures:
          - when: {gpu: v100-sxm2}
            figures:
              - {when: {m: 64, n: 64, k: 64}, value: 74.8 us}
              - {when: {m: 128, n: 128, k: 128}, value: 80.7 us}
              - {when: {m: 256, n: 256, k: 256}, value: 160.8 us, known_miss: The measurement is slower than that of 512}
              - {when: {m: 512, n: 512, k: 512}, value: 111.9 us}
              - {when: {m: 1024, n: 1024, k: 1024}, value: 254.5 us}
              - {when: {m: 2048, n: 2048, k: 2048}, value: 1343 us}
              - {when: {m: 4096, n: 4096, k: 4096}, value: 9449 us}
              - {when: {m: 8192, n: 8192, k: 8192}, value: 72142 us}
              - {when: {m: 16384, n: 16384, k: 16384}, value: 573173 us}
          - when: {gpu: p100-pcie}
            figures:
              - {when: {m: 64, n: 64, k: 64}, value: 11.3 us}
              - known_miss: &rough Below 4,096 the model is rough, because it does not know which kernel cuBLAS picks
                figures:
                  - {when: {m: 128, n: 128, k: 128}, value: 23.8 us}
                  - {when: {m: 256, n: 256, k: 256}, value: 48.4 us}
                  - {when: {m: 512, n: 512, k: 512}, value: 117.6 us}
                  - {when: {m: 1024, n: 1024, k: 1024}, value: 599.8 us}
                  - {when: {m: 2048, n: 2048, k: 2048}, value: 2699 us}
              - {when: {m: 4096, n: 4096, k: 4096}, value: 18062 us}
              - {when: {m: 8192, n: 8192, k: 8192}, value: 128823 us}
              - {when: {m: 16384, n: 16384, k: 16384}, value: 1004080 us}
      - source: baidu-research/DeepBench, results/train. A V100 with CUDA 10.1
        role: predicted
        when: {gpu: v100-sxm2, overhead: 2 us}
        figures:
          - {when: {m: 2048, n: 16, k: 2048}, value: 42 us}
          - {when: {m: 2048, n: 64, k: 2048}, value: 63 us, known_miss: *rough}
          - {when: {m: 4096, n: 128, k: 4096}, value: 332 us, known_miss: *rough}
          - {when: {m: 2048, n: 7000, k: 2048}, value: 4387 us}
          - {when: {m: 4096, n: 7000, k: 4096}, value: 15894 us}
      - source: Yinghan-Li/YHs_Sample, issue 4
        metric: kernel.flops
        value: 18.88 T/s
        when: {gpu: a100-pcie, m: 5120, n: 4096, k: 4096}
