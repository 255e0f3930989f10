# twinbed_layer(NAME SOURCES ... USES ... LIBRARIES ...) makes the object library twinbed_NAME from the current folder.
#
# They are object libraries because a static one would drop the models that register themselves.
# A layer sees only its own headers and those of the layers that it USES, so an include that points up does not compile.
function(twinbed_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;LIBRARIES")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${folder} SYMBOLIC)

  list(TRANSFORM layer_USES PREPEND twinbed_)
  add_library(twinbed_${name} OBJECT ${layer_SOURCES})
  target_include_directories(twinbed_${name} PUBLIC ${view})
  target_link_libraries(twinbed_${name} PUBLIC ${layer_USES} ${layer_LIBRARIES})
  set_property(GLOBAL APPEND PROPERTY twinbed_layers twinbed_${name})
endfunction()

# Links every layer into a program, and builds with it the modules that the layers load.
function(twinbed_link_layers program)
  get_property(layers GLOBAL PROPERTY twinbed_layers)
  target_link_libraries(${program} PRIVATE ${layers})
  get_property(modules GLOBAL PROPERTY twinbed_modules)
  if(modules)
    add_dependencies(${program} ${modules})
  endif()
endfunction()
