twinbed: 1
title: "MLonMCU's TVM-UMA notebook, run C: int8 with QVanillaT"
description: Give `model` the path of the notebook's qnn_model.tflite. Without it, a shipped model of the same type runs.
platform: mcu-board
vars: {model: "", input: ""}
set: {mcu.layout: 2024}
steps:
  - mcu.infer:
      file: $model
      example: int8
      accelerator: qvanilla-timed
      input: $input
      remark: >-
        For qnn_model the notebook has 527,262 Total Cycles, 247,052 B of ROM and 22,340 B of RAM. The accelerator's 56,448
        cycles are the same here with that model. The rest are those of TVM's kernels, with another compiler and a C library.
