# What pip builds. A wheel holds the Python package, and the project's installation as data, which pip puts under the
# environment's prefix. TWINBED_BUILD names a build to take that from; without it, one is made.
cmake_minimum_required(VERSION 3.22)
project(twinbed_wheel NONE)

if(NOT TWINBED_BUILD)
  set(TWINBED_BUILD ${PROJECT_BINARY_DIR}/twinbed)
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR}/../.. -B ${TWINBED_BUILD} -G ${CMAKE_GENERATOR}
    -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DBUILD_TESTING=OFF -DTWINBED_CUDA=OFF RESULT_VARIABLE failed)
  if(failed)
    # The agent, on a machine with a real card, needs only the Python package. So the install goes on, and the command
    # says what is wrong.
    include(../Needs.cmake)
    twinbed_missing_packages(advice)
    configure_file(unbuilt.in unbuilt @ONLY)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/unbuilt DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME twinbed)
    return()
  endif()
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  add_custom_target(program ALL ${CMAKE_COMMAND} --build ${TWINBED_BUILD} --parallel ${cores} USES_TERMINAL VERBATIM)
endif()

install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${CMAKE_COMMAND}]] --install [[${TWINBED_BUILD}]]
  --component main --strip --prefix [[${SKBUILD_DATA_DIR}]])")
