twinbed: 1
title: Text through a kernel of your own
vars: {text: Hello from a plugin}
platform:
  components:
    card:
      model: alveo
      design:
        components: {send: {model: vnx.mm2s}, upper: {model: uppercase, latency: 10}, store: {model: vnx.s2mm}}
        connect: [send.out -> upper.in, upper.out -> store.in]
steps:
  - shout: {text: $text}
