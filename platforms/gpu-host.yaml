twinbed: 1
title: A host with a GPU in one of its slots
vars:
  gpu: a100-pcie
components:
  host: {model: host}
  gpu: {model: gpu, preset: $gpu}
links:
  gpu_slot: {between: [host.port0, gpu.pcie]}
