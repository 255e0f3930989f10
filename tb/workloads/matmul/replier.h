#pragma once

#include "models/ethernet/udp.h"
#include "tb/workloads/gpu/runtime.h"
#include "tb/workloads/matmul/findings.h"
#include "tb/workloads/matmul/settings.h"

namespace twinbed::matmul {

/// A product in the GPU's memory, and where it has to go.
struct Reply {
    gpu::Buffer c;
    std::int64_t n = 0;
    ethernet::UdpAddress from;
    ethernet::UdpAddress to;
};

/// One of the two ways in which the server sends a product.
class Replier : Pinned {
public:
    /// What both use of the server.
    struct Context {
        const ServerSettings& settings;
        ServerFindings& findings;
        Host& host;
        nic::Nic& nic;
        gpu::Gpu& gpu;
        Thread& thread;
        gpu::Runtime& runtime;
    };

    virtual ~Replier() = default;

    /// Starts any thread of its own.
    virtual void open() {}

    /// Runs on the server's thread, and returns when that is free again. The NIC may still be sending.
    virtual void send(const Reply& reply) = 0;

    /// Whether it has nothing more to do for the replies so far.
    virtual bool is_idle() const { return is_drained(); }

    /// Whether the NIC has sent all that was posted, and when it sent the latest.
    bool is_drained() const {
        return std::all_of(rings_.begin(), rings_.end(),
                           [](const nic::SendRing& ring) { return ring.truth().sent == ring.posted(); });
    }

    Time last_sent() const {
        Time latest;
        for (const nic::SendRing& ring : rings_) latest = std::max(latest, ring.truth().last_sent);
        return latest;
    }

protected:
    std::deque<nic::SendRing> rings_;
};

std::unique_ptr<Replier> make_cpu_replier(const Replier::Context& context);
std::unique_ptr<Replier> make_send_kernel(const Replier::Context& context);

/// The headers of one chunk of a reply, from Ethernet's to the service's. `frame` gets the size of the whole packet.
void write_reply_headers(std::vector<std::uint8_t>& frame, const Format& format, const Reply& reply, std::int64_t chunk,
                         std::int64_t claimed_floats);

}  // namespace twinbed::matmul
