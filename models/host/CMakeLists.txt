twinbed_layer(host
  SOURCES
    interrupts.cpp
    machine.cpp
  USES pcie
)
