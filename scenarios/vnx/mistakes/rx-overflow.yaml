twinbed: 1
title: Sending to an s2mm that is not running
description: >
  An idle s2mm stalls the receive path, and the MAC cannot be paused. Once the FIFOs are full, frames are lost.
  No flag shows it: the CMAC has just counted more frames than the network layer.
platform: alveo-pair
vars: {design: vnx-basic}
steps:
  - vnx.connect
  - write: {w1.networklayer_1.debug_reset_counters: 1, w1.cmac_1.stat_pm_tick: 1}
  - buffer: {name: source, card: w0, size: 140800, fill: random}  # 100 packets
  - write: {w0.krnl_mm2s_1.in_r: source, w0.krnl_mm2s_1.size: 140800, w0.krnl_mm2s_1.CTRL: 1}
  - poll: {register: w0.krnl_mm2s_1.CTRL.AP_IDLE, until: 1}
  - wait: 20 us
  - write: {w1.cmac_1.stat_pm_tick: 1}
  - read: {register: w1.cmac_1.stat_rx_total_good_packets, as: cmac_rx}
  - read: {register: w1.networklayer_1.eth_in_packets, as: eth_in}
expect:
  - cmac_rx == 100
  - eth_in < cmac_rx
  - findings.rx-overflow >= 60  # the FIFOs hold about 800 beats, and a frame has 23
