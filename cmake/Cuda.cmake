# Sets twinbed_has_cuda if the CUDA toolkit is wanted and a program links with its runtime and cuBLAS. The target
# twinbed::cuda then stands for both. A toolkit that is unfit for this counts as none.
set(twinbed_has_cuda FALSE)
if(NOT TWINBED_CUDA)
  return()
endif()
find_package(CUDAToolkit QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "No CUDA toolkit was found, so cuBLAS and twinbed-measure-gpu are left out")
  return()
endif()

if(TARGET CUDA::cudart AND TARGET CUDA::cublas)
  include(CheckCXXSourceCompiles)
  include(CMakePushCheckState)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_LIBRARIES CUDA::cudart CUDA::cublas)
  check_cxx_source_compiles("#include <cublas_v2.h>
    #include <cuda_runtime_api.h>
    int main() { cublasHandle_t handle; return int(cudaFree(nullptr)) + int(cublasCreate(&handle)) +
                                               *cublasGetStatusString(CUBLAS_STATUS_SUCCESS); }" CUBLAS_LINKS)
  cmake_pop_check_state()
endif()
if(NOT CUBLAS_LINKS OR NOT TARGET CUDA::cublas)
  unset(CUBLAS_LINKS CACHE)  # the toolkit may be repaired by the next time
  message(WARNING "No program links with the cuBLAS of the toolkit in ${CUDAToolkit_BIN_DIR}, so cuBLAS and "
                  "twinbed-measure-gpu are left out. They need CUDA 11.5 or later. -DTWINBED_CUDA=OFF silences this.")
  return()
endif()

add_library(twinbed::cuda INTERFACE IMPORTED)
target_link_libraries(twinbed::cuda INTERFACE CUDA::cudart CUDA::cublas)
set(twinbed_has_cuda TRUE)
