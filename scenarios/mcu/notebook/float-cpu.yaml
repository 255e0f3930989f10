twinbed: 1
title: "MLonMCU's TVM-UMA notebook, run A: float32 without the accelerator"
description: Give `model` the path of the notebook's umatest.tflite. Without it, a shipped model of the same type runs.
platform: mcu-board
vars: {model: "", input: ""}
set: {mcu.layout: 2024}
steps:
  - mcu.infer:
      file: $model
      example: float
      accelerator: none
      input: $input
      remark: >-
        For umatest the notebook has 4,055,888 Total Cycles, 281,524 B of ROM and 223,556 B of RAM. Its kernels are TVM's,
        with another compiler and a C library, so only the order of magnitude is to be expected here.
