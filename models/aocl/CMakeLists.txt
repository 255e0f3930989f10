twinbed_layer(aocl
  SOURCES
    board.cpp
    ddr.cpp
    dma.cpp
    pipelines.cpp
    schedule.cpp
  USES pcie
)
