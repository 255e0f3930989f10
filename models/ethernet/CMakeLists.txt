twinbed_layer(ethernet
  SOURCES
    bit_errors.cpp
    headers.cpp
    link.cpp
    switch.cpp
  USES core
)
