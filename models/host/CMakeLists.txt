twinbed_layer(host
  SOURCES
    machine.cpp
  USES pcie
)
