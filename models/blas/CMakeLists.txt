twinbed_layer(blas
  SOURCES
    blas.cpp
    cublas.cpp
    openblas.cpp
    shared_library.cpp
  USES core
  LIBRARIES Threads::Threads ${CMAKE_DL_LIBS}
)
list(GET OPENBLAS_LINK_LIBRARIES 0 openblas_file)
if(EXISTS ${openblas_file}.0)  # the name that a system has without the development package
  string(APPEND openblas_file .0)
endif()
target_include_directories(twinbed_blas SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIRS})
target_compile_definitions(twinbed_blas PRIVATE
  TWINBED_OPENBLAS_FILE="${openblas_file}"
  TWINBED_HAS_CUDA=$<BOOL:${twinbed_has_cuda}>
)

if(twinbed_has_cuda)
  add_library(twinbed-cublas MODULE cuda/module.cpp)
  set_target_properties(twinbed-cublas PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_include_directories(twinbed-cublas PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(twinbed-cublas PRIVATE twinbed::cuda)
  set_property(GLOBAL APPEND PROPERTY twinbed_modules twinbed-cublas)
endif()
