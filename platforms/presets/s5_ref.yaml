twinbed: 1
title: Intel's Stratix V reference board (inferred from similar boards; none was measured)
model: aocl.board
source: {board_name: s5_ref}
assumed:
  pcie_gen: 2  # as its sibling s5_net
  bank_size: 4 GiB
  bank_rate: 12.8 GB/s
  fmax: 290 MHz
  float_accumulators: off
  write_rate: 3 GB/s
  read_rate: 3 GB/s
