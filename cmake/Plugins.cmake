# What a plugin is built against: the headers, and the program's own symbols. Sets twinbed_headers.

# These are a lasting promise (docs/reference/compatibility.md). Those that they include are installed with them.
set(pending
  models/alveo/kernel.h
  models/core/calendar.h
  models/core/frame_port.h
  models/core/kernel_time.h
  models/core/model.h
  models/core/random.h
  models/core/registers.h
  models/core/resource.h
  models/core/simulation.h
  models/core/snapshot.h
  models/core/stream.h
  models/core/tlm.h
  models/core/track.h
  models/ethernet/jack.h
  models/gpu/kernel.h
  models/mcu/bus.h
  models/pcie/card.h
  models/pcie/tlm_card.h
  tb/workloads/workload.h
)
set(twinbed_headers)
set(contents ${PROJECT_VERSION})
while(pending)
  list(POP_FRONT pending header)
  if(NOT header IN_LIST twinbed_headers)
    list(APPEND twinbed_headers ${header})
    file(SHA256 ${PROJECT_SOURCE_DIR}/${header} digest)
    string(APPEND contents ${digest})
    file(STRINGS ${header} included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND pending ${included})
  endif()
endwhile()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${twinbed_headers})

# Much of a model is inlined from the headers. The program defines a symbol that is named after their contents and each
# plugin refers to it, so that one built with other headers does not load.
string(SHA256 digest ${contents})
string(SUBSTRING ${digest} 0 16 digest)
set(stamp twinbed_headers_${digest})
file(CONFIGURE OUTPUT plugin/program_stamp.cpp CONTENT "extern \"C\" void ${stamp}() {}\n")
file(CONFIGURE OUTPUT plugin/stamp.cpp CONTENT
  "extern \"C\" void ${stamp}();\n[[gnu::used]] static void (*const twinbed_stamp)() = ${stamp};\n")
add_library(twinbed_stamp OBJECT ${PROJECT_BINARY_DIR}/plugin/program_stamp.cpp)
target_link_libraries(twinbed PRIVATE twinbed_stamp)
set_target_properties(twinbed PROPERTIES ENABLE_EXPORTS ON)

include(CMakePackageConfigHelpers)
get_target_property(systemc_definitions twinbed::systemc INTERFACE_COMPILE_DEFINITIONS)
configure_file(cmake/installed/twinbedConfig.cmake.in plugin/twinbedConfig.cmake @ONLY)
write_basic_package_version_file(plugin/twinbedConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
