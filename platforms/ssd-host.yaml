twinbed: 1
title: A host with an SSD in one slot and a GPU in another
vars:
  ssd: p4500
  gpu: v100-pcie
components:
  host: {model: host}
  ssd: {model: nvme.ssd, preset: $ssd}
  gpu: {model: gpu, preset: $gpu}
links:
  ssd_slot: {between: [host.port0, ssd.pcie]}
  gpu_slot: {between: [host.port1, gpu.pcie]}
