twinbed: 1
extends: vnx-stack
title: VNx's basic design, which moves buffers over UDP
description: Each interface has one mm2s and one s2mm kernel.
repeat:
  data_movers:
    for: {i: $interfaces}
    components:
      krnl_mm2s_$i: {model: vnx.mm2s}
      krnl_s2mm_$i: {model: vnx.s2mm}
    connect:
      - krnl_mm2s_$i.out -> networklayer_$i.from_app
      - networklayer_$i.to_app -> krnl_s2mm_$i.in
