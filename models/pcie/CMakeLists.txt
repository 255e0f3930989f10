twinbed_layer(pcie
  SOURCES
    card.cpp
    channel.cpp
    dma_card.cpp
    endpoint.cpp
    protocol.cpp
    requester.cpp
    root_complex.cpp
    sharing.cpp
    switch.cpp
    tlm_card.cpp
    tree.cpp
  USES core
)
