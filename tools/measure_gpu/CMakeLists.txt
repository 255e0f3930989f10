# The half that needs no CUDA, so that it is tested everywhere.
add_library(twinbed_gpu_preset STATIC EXCLUDE_FROM_ALL fit.cpp preset.cpp preset_file.cpp report.cpp)
target_include_directories(twinbed_gpu_preset PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(twinbed_gpu_preset PUBLIC fmt::fmt)

if(NOT twinbed_has_cuda)
  return()
endif()

# nvcc is called directly, because enable_language(CUDA) ends the configure step if the toolkit is unfit.
# all-major gives code for every family that the toolkit knows, and PTX for later ones.
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/cuda/kernels.cu)
set(compile_kernels ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -arch=all-major
  -Wno-deprecated-gpu-targets -O2 -Xcompiler -fPIC -I${PROJECT_SOURCE_DIR} -c ${kernels})
if(NOT "${compile_kernels}" STREQUAL "${TWINBED_WORKING_NVCC}")
  execute_process(COMMAND ${compile_kernels} -o ${CMAKE_CURRENT_BINARY_DIR}/trial.o
    RESULT_VARIABLE status OUTPUT_VARIABLE complaint ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    message(WARNING "nvcc cannot compile with ${CMAKE_CXX_COMPILER}, so twinbed-measure-gpu is left out.\n${complaint}")
    return()
  endif()
  set(TWINBED_WORKING_NVCC "${compile_kernels}" CACHE INTERNAL "")
endif()
add_custom_command(OUTPUT kernels.o COMMAND ${compile_kernels} -o kernels.o DEPENDS ${kernels} cuda/kernels.h VERBATIM)

add_executable(twinbed-measure-gpu
  cuda/device.cpp
  cuda/measure.cpp
  cuda/stream.cpp
  main.cpp
  nvml.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/kernels.o
)
target_link_libraries(twinbed-measure-gpu PRIVATE twinbed_gpu_preset twinbed::cuda CLI11::CLI11 ${CMAKE_DL_LIBS})
