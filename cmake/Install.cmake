# The program and all that it reads go into lib/twinbed, laid out as in a checkout, so an installation can be moved.
# What needs CUDA is the component `cuda`, which the Debian package and the wheel leave out.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(home lib/twinbed)

install(PROGRAMS cmake/installed/twinbed DESTINATION bin)
install(TARGETS twinbed DESTINATION ${home}/bin)
foreach(folder scenarios waveforms tb/firmware tb/output/page tools/cli/completion tools/mlonmcu tools/python/twinbed
    tools/opencl/twinbed_aoc)
  install(DIRECTORY ${folder}/ DESTINATION ${home}/${folder} PATTERN __pycache__ EXCLUDE)
endforeach()
install(DIRECTORY platforms DESTINATION ${home} FILES_MATCHING PATTERN *.yaml)
install(FILES tb/scenario/schema.json DESTINATION ${home}/tb/scenario)
# Debian's Python reads this, under /usr.
file(CONFIGURE OUTPUT twinbed.pth CONTENT "../../twinbed/tools/python\n")
install(FILES ${PROJECT_BINARY_DIR}/twinbed.pth DESTINATION lib/python3/dist-packages)

install(PROGRAMS tools/opencl/aoc DESTINATION ${home}/tools/opencl)
install(FILES tools/opencl/runner/abi.h DESTINATION ${home}/tools/opencl/runner)
install(PROGRAMS cmake/installed/aoc DESTINATION ${home}/bin)
if(TARGET twinbed_opencl)
  install(TARGETS twinbed_opencl twinbed_kernel_runner DESTINATION ${home}/opencl)
  file(CONFIGURE OUTPUT installed.icd CONTENT "libtwinbed_opencl.so\n")
  install(FILES ${PROJECT_BINARY_DIR}/installed.icd DESTINATION ${home}/opencl RENAME twinbed.icd)
endif()

foreach(target_and_place "twinbed-cublas;${home}/bin" "twinbed-measure-gpu;bin")
  list(POP_FRONT target_and_place target place)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${target} DESTINATION ${place} COMPONENT cuda OPTIONAL)
  endif()
endforeach()

foreach(header ${twinbed_headers})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/twinbed/${folder})
endforeach()
foreach(file twinbedConfig.cmake twinbedConfigVersion.cmake stamp.cpp)
  install(FILES ${PROJECT_BINARY_DIR}/plugin/${file} DESTINATION lib/cmake/twinbed)
endforeach()

add_custom_command(OUTPUT twinbed.1 DEPENDS twinbed VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env --unset=TWINBED_PLUGINS $<TARGET_FILE:twinbed> manual > twinbed.1)
add_custom_target(twinbed_manual ALL DEPENDS twinbed.1)
install(FILES ${PROJECT_BINARY_DIR}/twinbed.1 DESTINATION share/man/man1)
install(FILES README.md LICENSE DESTINATION share/doc/twinbed)
install(DIRECTORY docs DESTINATION share/doc/twinbed PATTERN build EXCLUDE PATTERN out EXCLUDE)
install(FILES tools/cli/completion/twinbed.bash DESTINATION share/bash-completion/completions RENAME twinbed)
install(FILES tools/cli/completion/twinbed.zsh DESTINATION share/zsh/vendor-completions RENAME _twinbed)
install(FILES tools/cli/completion/twinbed.fish DESTINATION share/fish/vendor_completions.d)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The twinbed project")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};twinbed;main;/")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Simulates Alveo FPGA cards, NICs, GPUs, NVMe drives, OpenCL boards and a RISC-V MCU.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded or started only when a run needs it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc-riscv64-unknown-elf, libjs-chart.js, libopenblas0-pthread, python3, python3-numpy")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd, python3-venv")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, gdb-multiarch, gtkwave, libfmt-dev, libsystemc-dev, pkg-config, python3-pandas")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/installed/prerm)
include(CPack)
