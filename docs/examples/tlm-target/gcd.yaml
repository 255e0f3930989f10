twinbed: 1
title: A plain TLM-2.0 target in a PCIe slot
vars: {a: 1071, b: 462}
platform:
  components:
    card: {model: gcd_card}
steps:
  - write: {card.bar.0x0: $a, card.bar.0x4: $b}
  - poll: {register: card.bar.0x8, until: 0}
  - read: {register: card.bar.0x0, as: gcd}
