twinbed: 1
title: A host with an Intel OpenCL FPGA board in one of its slots
vars:
  board: s5_ref
  fmax: preset
  interleave: on
components:
  host: {model: host}
  fpga: {model: aocl.board, preset: $board, fmax: $fmax, interleave: $interleave}
links:
  fpga_slot: {between: [host.port0, fpga.pcie]}
