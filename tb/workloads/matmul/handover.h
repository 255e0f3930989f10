#pragma once

#include "models/gpu/gpu.h"
#include "models/nic/nic.h"
#include "tb/workloads/matmul/protocol.h"

namespace twinbed::matmul {

/// How a server that keeps its products hands them to a later step, which finds this among the platform's declarations.
class Handover : public Declaration {
public:
    struct Service {
        nic::Nic& nic;
        gpu::Gpu& gpu;
        Format format;
        int port;
        Time patience;  ///< after which it gives an incomplete job up

        /// Whether it holds nothing of any job.
        std::function<bool()> is_empty;

        /// Has the models follow the requests, for a critical path.
        std::function<void()> follow;
    };

    Handover(Scope* part, Service service) : Declaration(part, "", ""), service(std::move(service)) {}

    const Service service;

    // The later step sets these. The two functions run on the server's thread.
    std::int64_t n = 0;
    bool is_waiting = false;
    gpu::Buffer product{};
    std::function<void()> gathered;
    std::function<void()> multiplied;
};

}  // namespace twinbed::matmul
