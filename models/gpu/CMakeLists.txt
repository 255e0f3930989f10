twinbed_layer(gpu
  SOURCES
    copy_engines.cpp
    gpu.cpp
    kernels/saxpy.cpp
    kernels/sgemm.cpp
    multiprocessors.cpp
    semaphores.cpp
    stream.cpp
  USES blas pcie
)
