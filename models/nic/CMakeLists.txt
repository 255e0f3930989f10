twinbed_layer(nic
  SOURCES
    nic.cpp
    port_buffer.cpp
    receive_queue.cpp
    receiver.cpp
    rss.cpp
    sender.cpp
  USES ethernet pcie
)
