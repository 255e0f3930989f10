twinbed: 1
extends: vnx-benchmark
title: The benchmark design with the data movers of the basic one beside it
description: Upstream has no such build. Sockets 0 to 3 lead to the generators, and socket 4 to s2mm.
repeat:
  switches:
    components:
      switch_$i: {ports: 5}
  data_movers:
    for: {i: $interfaces}
    components:
      krnl_mm2s_$i: {model: vnx.mm2s}
      krnl_s2mm_$i: {model: vnx.s2mm}
    connect:
      - krnl_mm2s_$i.out -> switch_$i.in4
      - switch_$i.out4 -> krnl_s2mm_$i.in
