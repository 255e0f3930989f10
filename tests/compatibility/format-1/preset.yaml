twinbed: 1
extends: p4800x
title: A drive of one's own
model: nvme.ssd
set: {product: Sample drive}
source: {channels: 4}
datasheet: {capacity: 64 GiB}
fitted: {read_time: 3.5 us}
assumed: {read_rate: 2 GB/s}
