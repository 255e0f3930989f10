twinbed: 1
extends: vnx-stack
title: One generator and its collector
vars: {interfaces: [1]}
repeat:
  application:
    for: {i: $interfaces}
    components:
      traffic_generator_$(i)_0: {model: vnx.traffic_generator}
      collector_$(i)_0: {model: vnx.collector}
    connect:
      - networklayer_$i.to_app -> traffic_generator_$(i)_0.in
      - traffic_generator_$(i)_0.out -> networklayer_$i.from_app
      - traffic_generator_$(i)_0.summary -> collector_$(i)_0.in
