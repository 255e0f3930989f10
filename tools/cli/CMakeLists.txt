add_executable(twinbed
  arguments.cpp
  authoring.cpp
  completion.cpp
  explore.cpp
  inspect.cpp
  main.cpp
  manual.cpp
  opencl.cpp
  python.cpp
  run.cpp
  validate.cpp
)
target_include_directories(twinbed PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(twinbed PRIVATE TWINBED_RELEASE="${PROJECT_VERSION}")
target_compile_options(twinbed PRIVATE -Og)  # CLI11 is slow to optimise, and runs once
target_link_libraries(twinbed PRIVATE CLI11::CLI11)
twinbed_link_layers(twinbed)
