twinbed: 1
title: A TFLite model on the MCU
description: >-
  Turns the .tflite file that `model` names into firmware, and runs it once. Without one it takes a small shipped
  classifier with random weights.
platform: mcu-board
vars:
  model: ""
  example: auto
  accelerator: none
  input: ""
  on_cpu: ""
  optimization: 3
steps:
  - mcu.infer:
      file: $model
      example: $example
      accelerator: $accelerator
      input: $input
      on_cpu: $on_cpu
      optimization: $optimization
