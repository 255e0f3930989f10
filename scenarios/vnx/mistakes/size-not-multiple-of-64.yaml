twinbed: 1
title: A transfer whose size is not a multiple of 64
description: >
  mm2s and s2mm move whole beats of 64 bytes. Of 1,000 bytes they move 960,
  and both report that they are done.
platform: alveo-pair
vars: {design: vnx-basic}
steps:
  - vnx.connect
  - buffer: {name: source, card: w0, size: 1000, fill: random}
  - buffer: {name: target, card: w1, size: 1000}
  - write: {w1.krnl_s2mm_1.out: target, w1.krnl_s2mm_1.size: 1000, w1.krnl_s2mm_1.CTRL: 1}
  - write: {w0.krnl_mm2s_1.in_r: source, w0.krnl_mm2s_1.size: 1000, w0.krnl_mm2s_1.CTRL: 1}
  - poll: {register: w1.krnl_s2mm_1.CTRL.AP_IDLE, until: 1}
  - read: {register: w1.networklayer_1.app_in_bytes, as: app_in_bytes}
  - compare: {buffer: source, with: target}
expect:
  - app_in_bytes == 960
  - data.match == 0
  - findings.size-not-multiple-of-64 >= 1
