cmake_minimum_required(VERSION 3.22)
project(twinbed VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "An event-driven digital twin of an accelerator testbed")

option(TWINBED_WERROR "Treat warnings as errors" OFF)
option(TWINBED_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TWINBED_CUDA "Use the CUDA toolkit if there is one" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")  # -O3 takes longer to build and is no faster
# Joining sources more than halves the first build. Turn it off to work on single files.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several sources as one")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24 CACHE STRING "How many")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Fused multiply-adds would make results depend on the processor. Packing pairs of times into vectors only slows packets.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-tree-slp-vectorize $<$<BOOL:${TWINBED_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  add_compile_options(-Wno-restrict)  # GCC bug 105329: it warns about any "literal" + std::string
endif()
if(TWINBED_SANITIZE)
  # -Og builds in two thirds of the time of -O1, and runs nearly as fast.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -Og -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Needs.cmake)
if(NOT TWINBED_CHART_JS)  # which is found last, so a folder that has been configured has all it needs
  twinbed_missing_packages(advice)
  if(advice)
    message(WARNING "${advice}")
  endif()
endif()
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(asmjit REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(YAML_CPP REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(PCAP REQUIRED IMPORTED_TARGET libpcap)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(NLOPT REQUIRED IMPORTED_TARGET nlopt)
pkg_check_modules(OPENBLAS REQUIRED openblas)
find_path(FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)  # only its headers are used
find_file(TWINBED_CHART_JS NAMES chart.min.js chart.umd.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js, which each report gets a copy of")
include(cmake/Cuda.cmake)
include(cmake/SystemC.cmake)
include(cmake/Layers.cmake)

add_subdirectory(models/core)
add_subdirectory(models/blas)
add_subdirectory(models/ethernet)
add_subdirectory(models/pcie)
add_subdirectory(models/host)
add_subdirectory(models/alveo)
add_subdirectory(models/nic)
add_subdirectory(models/gpu)
add_subdirectory(models/nvme)
add_subdirectory(models/mcu)
add_subdirectory(models/aocl)
add_subdirectory(models/serial)
add_subdirectory(platforms)
add_subdirectory(tb)
add_subdirectory(tb/explore)
add_subdirectory(tools/cli)
add_subdirectory(tools/measure_gpu)
add_subdirectory(tools/opencl)
include(cmake/Plugins.cmake)
include(cmake/Install.cmake)

# How tools/lint compiles the sources.
set(lint_includes ${OPENBLAS_INCLUDE_DIRS} ${CUDAToolkit_INCLUDE_DIRS})
list(TRANSFORM lint_includes PREPEND -idirafter)
list(JOIN lint_includes "\n" lint_includes)
file(GENERATE OUTPUT lint/compile_flags.txt CONTENT "-std=c++20
-I${PROJECT_SOURCE_DIR}
-D$<TARGET_PROPERTY:twinbed::systemc,INTERFACE_COMPILE_DEFINITIONS>
-DTWINBED_DATA_FOLDER=\"\"
-DTWINBED_CHART_JS=\"\"
-DTWINBED_RELEASE=\"\"
-DTWINBED_OPENBLAS_FILE=\"\"
-DTWINBED_HAS_CUDA=$<BOOL:${twinbed_has_cuda}>
${lint_includes}
")

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
