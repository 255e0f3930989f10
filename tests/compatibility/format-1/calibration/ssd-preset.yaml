twinbed: 1
title: "Fitted to measured.csv"
extends: "p4500"
fitted:
  read_time: 62.3125 us  # was 58 us
