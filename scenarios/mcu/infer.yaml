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
sweep:
  title: Accelerator MACs per cycle against inference time
  description: >-
    Each doubling halves the accelerator's busy time, but not the core's, which rearranges the operands and runs the
    other layers. Going from 0.25 to 4 MACs per cycle nearly halves the inference time, and 16 times as many again
    save only 5% more.
  set: {accelerator: qvanilla-timed}
  vary: {qvanilla_timed.macs_per_cycle: 0.25..64:x2}
  plot: {y: [time, accelerator.busy_cycles]}
