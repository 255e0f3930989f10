twinbed: 1
title: A RISC-V MCU with the three Vanilla accelerators
description: ETISS with the plugins of tum-ei-eda/etiss-accelerator-plugins, as MLonMCU's TVM-UMA flow uses it.
components:
  mcu: {model: mcu}
  vanilla: {model: mcu.vanilla}
  qvanilla: {model: mcu.qvanilla}
  qvanilla_timed: {model: mcu.qvanilla_timed}
connect:
  - mcu.bus -> vanilla.bus
  - mcu.bus -> qvanilla.bus
  - mcu.bus -> qvanilla_timed.bus
