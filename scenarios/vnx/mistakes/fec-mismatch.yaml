twinbed: 1
title: RS-FEC on one end of the cable only
description: >
  There is no auto-negotiation, so both ends must be set alike. With FEC on one card only,
  the receivers never align, and the link stays down.
platform: alveo-pair
steps:
  - write: {w0.cmac_1.rsfec_config_ind_corr: 7, w0.cmac_1.rsfec_config_enable: 3}
  - write: {w0.cmac_1.reset_reg: 0xC0000000}
  - write: {w0.cmac_1.reset_reg: 0}
  - vnx.connect: {arp: off}
  - read: {register: w0.cmac_1.stat_rx_status, as: near_status}
  - read: {register: w1.cmac_1.stat_rx_status, as: far_status}
expect:
  - near_status == 0xC0  # 0x3 when the link is up
  - far_status == 0xC0
  - findings.fec-mismatch >= 1
