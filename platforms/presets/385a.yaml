twinbed: 1
title: Nallatech (BittWare) 385A, with an Arria 10 GX 1150
model: aocl.board
source: {board_name: p385a_sch_ax115, bank_rate: 17.064 GB/s, fmax: 266.67 MHz}
fitted: {interleaved_efficiency: 0.63, write_rate: 6.44 GB/s, read_rate: 6.43 GB/s}
assumed: {pcie_gen: 3, bank_size: 4 GiB}
