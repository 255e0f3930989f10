twinbed: 1
extends: v100-pcie
title: NVIDIA Tesla V100 SXM2, 32 GB
fitted: {sgemm_efficiency: 0.97, bar1_latency: 1230 ns}
assumed: {clock: 1530 MHz}
