twinbed: 1
title: Intel Programmable Acceleration Card, with an Arria 10 GX
model: aocl.board
source: {board_name: pac_a10, bank_size: 4 GiB}
fitted: {fmax: 266.67 MHz, read_rate: 6.29 GB/s}
assumed: {pcie_gen: 3, bank_rate: 17.064 GB/s, write_rate: 7.19 GB/s}  # the link limits its writes
