twinbed: 1
title: "Fitted to measured.csv"
scenario: "nvme/fio"
fitted:
  ssd.read_time: 62.3125 us  # was 58 us
