# Of tb/ it has only what the targets reach, which halves its build.
set(reached
  bridge/control/board_commands.cpp
  bridge/control/commands.cpp
  bridge/control/description.cpp
  bridge/control/inbox.cpp
  bridge/control/service.cpp
  bridge/control/wire.cpp
  bridge/gate.cpp
  bridge/net/gdb_link.cpp
  bridge/net/address.cpp
  bridge/net/transport.cpp
  bridge/remote/placing.cpp
  bridge/tape.cpp
  explore/values.cpp
  os/process.cpp
  os/text_file.cpp
  scenario/changes.cpp
  scenario/expectation.cpp
  scenario/scenario.cpp
  workloads/aocl/report.cpp
  workloads/aocl/runtime.cpp
  workloads/device.cpp
  workloads/host.cpp
  workloads/matmul/protocol.cpp
  workloads/mcu/elf_file.cpp
  workloads/mcu/gdb_server.cpp
  workloads/mcu/sizes.cpp
  workloads/memory_device.cpp
  workloads/pcie_device.cpp
  workloads/simulated_card.cpp
  workloads/traffic/capture_file.cpp
)
foreach(name iolog job_files job_options layout pattern plan sections values vocabulary walk)
  list(APPEND reached workloads/fio/${name}.cpp)
endforeach()
foreach(name failure files gtkwave_view json pcap recorder result signal_log table timeline vcd)
  list(APPEND reached output/${name}.cpp)
endforeach()
list(TRANSFORM reached PREPEND ${PROJECT_SOURCE_DIR}/tb/)
file(GLOB whole_folders ${PROJECT_SOURCE_DIR}/tb/tflite/*.cpp ${PROJECT_SOURCE_DIR}/tb/explore/measured/*.cpp)

add_library(twinbed_fuzzed OBJECT ${reached} ${whole_folders} ${PROJECT_SOURCE_DIR}/models/nic/rss.cpp)
set(layers core ethernet pcie host alveo mcu aocl platforms)
list(TRANSFORM layers PREPEND twinbed_)
target_include_directories(twinbed_fuzzed PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(twinbed_fuzzed SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE})
target_link_libraries(twinbed_fuzzed PUBLIC
  ${layers} Boost::headers nlohmann_json::nlohmann_json PkgConfig::PCAP PkgConfig::LIBELF
)

add_executable(twinbed_fuzz bench.cpp device_targets.cpp main.cpp text_targets.cpp)
target_link_libraries(twinbed_fuzz PRIVATE twinbed_fuzzed ${layers})
# libFuzzer brings main(). SystemC's library asks for sc_main(), and never calls it.
target_link_options(twinbed_fuzz PRIVATE -fsanitize=fuzzer LINKER:--defsym=sc_main=main)
