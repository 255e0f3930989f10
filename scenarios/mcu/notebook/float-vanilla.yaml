twinbed: 1
title: "MLonMCU's TVM-UMA notebook, run B: float32 with Vanilla"
description: Give `model` the path of the notebook's umatest.tflite. Without it, a shipped model of the same type runs.
platform: mcu-board
vars: {model: "", input: ""}
set: {mcu.layout: 2024}
steps:
  - mcu.infer:
      file: $model
      example: float
      accelerator: vanilla
      input: $input
      remark: >-
        For umatest the notebook has 4,055,888 Total Cycles, as without the accelerator, because its build took the driver
        that computes on the CPU. Here the convolutions really go to Vanilla, which takes no time.
