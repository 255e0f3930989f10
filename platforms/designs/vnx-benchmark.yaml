twinbed: 1
extends: vnx-stack
title: VNx's benchmark design, which measures latency and throughput
description: Each interface has four traffic generators behind a stream switch, each with its own collector.
repeat:
  switches:
    for: {i: $interfaces}
    components:
      switch_$i: {model: vnx.switch}
    connect:
      - switch_$i.to_network -> networklayer_$i.from_app
      - networklayer_$i.to_app -> switch_$i.from_network
  generators:
    for: {i: $interfaces, k: 0..3}
    components:
      traffic_generator_$(i)_$k: {model: vnx.traffic_generator}
      collector_$(i)_$k: {model: vnx.collector}
    connect:
      - traffic_generator_$(i)_$k.out -> switch_$i.in$k
      - switch_$i.out$k -> traffic_generator_$(i)_$k.in
      - traffic_generator_$(i)_$k.summary -> collector_$(i)_$k.in
