add_executable(twinbed arguments.cpp explore.cpp inspect.cpp main.cpp opencl.cpp python.cpp run.cpp validate.cpp)
target_include_directories(twinbed PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(twinbed PRIVATE CLI11::CLI11)
twinbed_link_layers(twinbed)
