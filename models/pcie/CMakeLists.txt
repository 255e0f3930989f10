twinbed_layer(pcie
  SOURCES
    channel.cpp
    dma_card.cpp
    endpoint.cpp
    protocol.cpp
    requester.cpp
    root_complex.cpp
    sharing.cpp
    switch.cpp
    tree.cpp
  USES core
)
