twinbed_layer(ethernet
  SOURCES
    answers.cpp
    bit_errors.cpp
    headers.cpp
    link.cpp
    station.cpp
    switch.cpp
    tester.cpp
    udp.cpp
  USES core
)
