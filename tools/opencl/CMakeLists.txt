file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/aoc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/aoc SYMBOLIC)

find_path(OPENCL_INCLUDE CL/cl_icd.h)
find_library(BOOST_CONTEXT boost_context)
find_package(ZLIB QUIET)
if(NOT OPENCL_INCLUDE OR NOT BOOST_CONTEXT OR NOT ZLIB_FOUND)
  message(STATUS "The OpenCL driver is left out. `tools/run opencl` installs what it needs.")
  return()
endif()
set(folder ${PROJECT_BINARY_DIR}/opencl)

add_executable(twinbed_kernel_runner runner/main.cpp runner/work_items.cpp)
target_include_directories(twinbed_kernel_runner PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(twinbed_kernel_runner PRIVATE Boost::headers ${BOOST_CONTEXT} Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(twinbed_kernel_runner PROPERTIES OUTPUT_NAME kernel-runner RUNTIME_OUTPUT_DIRECTORY ${folder})
# It switches stacks, and catches the signals of kernels that crash. Neither goes with ASan.
target_compile_options(twinbed_kernel_runner PRIVATE -fno-sanitize=address)
target_link_options(twinbed_kernel_runner PRIVATE -fno-sanitize=address)

add_library(twinbed_opencl MODULE
  icd/buffers.cpp
  icd/context.cpp
  icd/device.cpp
  icd/dispatch.cpp
  icd/events.cpp
  icd/files.cpp
  icd/image.cpp
  icd/kernel.cpp
  icd/objects.cpp
  icd/program.cpp
  icd/runner.cpp
  icd/transfers.cpp
  icd/twin.cpp
  ../../models/core/error.cpp
  ../../models/core/quantity.cpp
  ../../models/core/text.cpp
  ../../platforms/inputs.cpp
  ../../tb/bridge/control/client.cpp
  ../../tb/bridge/control/wire.cpp
  ../../tb/bridge/net/address.cpp
  ../../tb/os/process.cpp
  ../../tb/os/text_file.cpp
)
target_include_directories(twinbed_opencl PRIVATE ${PROJECT_SOURCE_DIR} ${OPENCL_INCLUDE})
target_link_libraries(twinbed_opencl PRIVATE
  Boost::headers fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS}
)
target_link_options(twinbed_opencl PRIVATE LINKER:--no-undefined,-Bsymbolic)
# As one file it builds in a third of the time, and its speed lies in the system's copying.
target_compile_options(twinbed_opencl PRIVATE -O0)
set_target_properties(twinbed_opencl PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${folder} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
)
add_dependencies(twinbed_opencl twinbed_kernel_runner)
file(GENERATE OUTPUT ${folder}/twinbed.icd CONTENT "$<TARGET_FILE:twinbed_opencl>\n")
