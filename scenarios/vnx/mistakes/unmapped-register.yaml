twinbed: 1
title: A register offset from the other revision
description: >
  Revision 2021 has ip_address at 0x88, and revision 2025 at 0x18. A 2025 card ignores the write to 0x88,
  reads it back as 0, and keeps the address that it had at reset.
platform: alveo-pair
vars: {revision: 2025}
steps:
  - write: {w1.networklayer_1.0x88: 192.168.0.10}
  - read: {register: w1.networklayer_1.0x88, as: read_back}
  - read: {register: w1.networklayer_1.ip_address, as: ip_address}
expect:
  - read_back == 0
  - ip_address == 0xC0A80005  # 192.168.0.5
  - findings.unmapped-register == 2
