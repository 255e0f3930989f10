twinbed_layer(platforms
  SOURCES
    inputs.cpp
    lanes.cpp
    library.cpp
    node.cpp
    platform.cpp
    resolve.cpp
    variables.cpp
    yaml.cpp
  USES core
  LIBRARIES PkgConfig::YAML_CPP
)
set_source_files_properties(library.cpp PROPERTIES COMPILE_DEFINITIONS TWINBED_DATA_FOLDER="${PROJECT_SOURCE_DIR}")
