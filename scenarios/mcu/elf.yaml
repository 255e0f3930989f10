twinbed: 1
title: Your firmware on the MCU
description: Runs the ELF that `elf` names until it exits. The run passes if its exit status is 0.
platform: mcu-board
vars:
  elf: ""
  folder: ""
  input: ""
  args: ""
steps:
  - mcu.elf: {file: $elf, folder: $folder, input: $input, args: $args}
