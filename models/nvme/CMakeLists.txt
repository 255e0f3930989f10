twinbed_layer(nvme
  SOURCES
    admin.cpp
    flash.cpp
    identify.cpp
    io.cpp
    mover.cpp
    protocol.cpp
    queues.cpp
    reader.cpp
    ssd.cpp
    vectors.cpp
    write_buffer.cpp
  USES pcie
)
