twinbed: 1
title: A host with a card that only does DMA
description: The servers of pcie-bench, with their NFP-6000 card. On broadwell-remote the memory is on the other socket.
vars:
  server: haswell
  gen: 3
  lanes: 8
  mps: 256
  mrrs: {by: server, haswell: 512, broadwell: 4096, broadwell-remote: 4096}
  tags: 32
  slot: {by: server, broadwell-remote: port4, else: port0}
  root_latency: {by: server, haswell: 190 ns, else: 163 ns}  # fitted to the reads of 64 B
components:
  host: {model: host, sockets: 2, mps: $mps, latency: $root_latency}
  card: {model: pcie.dma_card, mrrs: $mrrs, tags: $tags}
links:
  slot: {between: [host.$slot, card.pcie], gen: $gen, lanes: $lanes}
