option(TWINBED_FUZZ "Define the target twinbed_fuzz, which tools/fuzz builds with clang" OFF)
if(TWINBED_FUZZ)
  add_subdirectory(fuzz)
  return()
endif()

find_package(GTest)
if(GTest_FOUND)
  add_executable(twinbed_tests
    ../docs/examples/uppercase/uppercase.cpp
    models/alveo/network_layer_test.cpp
    models/alveo/own_kernel_test.cpp
    models/blas/blas_test.cpp
    models/core/agenda_test.cpp
    models/core/lane_test.cpp
    models/core/memory_test.cpp
    models/core/parts_test.cpp
    models/core/quantity_test.cpp
    models/core/socket_test.cpp
    models/core/stream_test.cpp
    models/nic/bad_driver_test.cpp
    models/nic/rss_test.cpp
    models/nvme/controller_test.cpp
    support/main.cpp
    tools/measure_gpu_test.cpp
  )
  target_include_directories(twinbed_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(twinbed_tests PRIVATE -O0)  # halves their build time
  target_compile_definitions(twinbed_tests PRIVATE TWINBED_HAS_CUDA=$<BOOL:${twinbed_has_cuda}>)
  target_link_libraries(twinbed_tests PRIVATE GTest::gtest twinbed_gpu_preset)
  twinbed_link_layers(twinbed_tests)
  # This gives each test the process of its own that a simulation needs.
  include(GoogleTest)
  gtest_discover_tests(twinbed_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT ASAN_OPTIONS=protect_shadow_gap=0  # or NVIDIA's driver cannot start under ASan
  )
else()
  message(WARNING "GoogleTest is missing, so the models' tests are left out. tools/test installs it.")
endif()

find_program(PYTEST NAMES pytest-3 pytest)
if(PYTEST)
  file(GLOB suites cli/test_*.py)
  foreach(suite ${suites})
    cmake_path(GET suite STEM name)
    add_test(NAME cli.${name} COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${suite})
    set_tests_properties(cli.${name} PROPERTIES
      ENVIRONMENT "TWINBED=$<TARGET_FILE:twinbed>;TWINBED_SANITIZED=$<BOOL:${TWINBED_SANITIZE}>"
    )
  endforeach()
else()
  message(WARNING "pytest is missing, so the command line's tests are left out. tools/test installs it.")
endif()
