#pragma once

#include "tb/workloads/matmul/handover.h"
#include "tb/workloads/vnx/driver.h"
#include "tb/workloads/workload.h"

namespace twinbed::pipeline {

/// The card that streams a job's matrices to the service. Its buffer holds the requests, ready made and each as long as
/// a packet of mm2s.
class Source : Pinned {
public:
    /// Throws InputError.
    Source(Lab& lab, const Param<std::string>& card, int interface, const matmul::Handover::Service& service,
           std::int64_t n);

    void connect() const;
    void load(std::span<const float> a, std::span<const float> b) const;

    /// Returns once the card has sent it all, or with false if the run is being ended.
    bool stream() const;

private:
    const matmul::Handover::Service& service_;
    std::int64_t n_;
    Device& card_;
    ethernet::IpAddress ip_;
    vnx::Interface stack_;
    vnx::KernelDriver mover_;
    std::int64_t packet_size_ = 0;
    std::int64_t size_ = 0;
    std::uint64_t buffer_ = 0;
};

}  // namespace twinbed::pipeline
