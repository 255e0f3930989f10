#pragma once

// The CUDA runtime and cuBLAS, with exceptions and owners. twinbed-measure-gpu uses this too.

#include <memory>
#include <stdexcept>
#include <string>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include "models/core/error.h"

namespace twinbed::cuda {

/// `action` completes the sentence "CUDA failed to ...".
inline void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // or a later launch would report it again
    throw std::runtime_error(std::string("CUDA failed to ") + action + " (" + cudaGetErrorString(status) + ")");
}

inline void check(cublasStatus_t status, const char* action) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw std::runtime_error(std::string("cuBLAS failed to ") + action + " (" + cublasGetStatusString(status) + ")");
}

/// Throws InputError if there is none, with the reason.
inline int count_devices() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) return count;
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        throw InputError("no NVIDIA driver was found; use a machine with an NVIDIA GPU and its driver");
    }
    if (status == cudaErrorInsufficientDriver) {
        throw InputError("the NVIDIA driver is too old for CUDA " + std::to_string(CUDART_VERSION / 1000) +
                         "; update the driver");
    }
    throw InputError(std::string("the NVIDIA driver offers no device (") + cudaGetErrorString(status) +
                     "); check nvidia-smi and CUDA_VISIBLE_DEVICES");
}

template <auto Release>
struct ReleaseWith {
    void operator()(auto* resource) const { Release(resource); }
};

template <class Resource, auto Release>
using Owned = std::unique_ptr<Resource, ReleaseWith<Release>>;

template <class Element>
using DeviceArray = Owned<Element, cudaFree>;

template <class Element>
DeviceArray<Element> allocate(std::size_t count) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(Element)), "allocate memory on the real GPU");
    return DeviceArray<Element>(static_cast<Element*>(memory));
}

template <class Element>
DeviceArray<Element> upload(const Element* values, std::size_t count) {
    DeviceArray<Element> array = allocate<Element>(count);
    check(cudaMemcpy(array.get(), values, count * sizeof(Element), cudaMemcpyHostToDevice), "copy to the GPU");
    return array;
}

template <class Element>
void download(Element* values, const DeviceArray<Element>& array, std::size_t count) {
    check(cudaMemcpy(values, array.get(), count * sizeof(Element), cudaMemcpyDeviceToHost), "copy from the GPU");
}

}  // namespace twinbed::cuda
