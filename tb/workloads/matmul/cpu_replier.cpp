#include "tb/workloads/matmul/replier.h"

namespace twinbed::matmul {
namespace {

/// Copies C to pageable memory, and sends it a packet at a time through DPDK, on transmit queue 0.
class CpuReplier final : public Replier {
public:
    explicit CpuReplier(const Context& context)
        : context_(context),
          machine_(context.thread.machine()),
          buffers_(allocate_for_dma(context.nic.endpoint(), nullptr, buffer_count * buffer_size, "the packet buffers")),
          completed_(machine_.poll_latency()) {
        rings_.emplace_back(context.nic, ring_size, nullptr, nullptr).completions().watch([this](Time now) {
            completed_.raise(now);
        });
    }

    void send(const Reply& reply) override {
        const std::int64_t size = reply.n * reply.n * float_size;
        const std::uint64_t product = machine_.allocate(size, host::Machine::Pages::pageable);
        context_.runtime.copy(gpu::Copy::Direction::from_device, reply.c.address, product, size);
        for (std::int64_t chunk = 0; chunk < format_.chunks_of(reply.n) && wait_for_buffer(); ++chunk) {
            context_.thread.work("build a packet", *context_.settings.packet_time);
            if (context_.thread.stopping()) break;
            send_chunk(reply, chunk, product);
            context_.thread.work("pace", *context_.settings.pacing);
        }
        machine_.free(product);
    }

private:
    static constexpr std::int64_t ring_size = 2048;
    static constexpr std::int64_t buffer_count = 1023;
    static constexpr std::int64_t buffer_size = 8_KiB;
    static constexpr std::int64_t packets_per_completion = 32;

    bool wait_for_buffer() {
        nic::SendRing& ring = rings_.front();
        const auto has_buffer = [&] {
            ring.poll();
            return ring.posted() - ring.confirmed() < buffer_count;
        };
        return context_.thread.wait(
            {"wait for the NIC", &completed_, has_buffer, [] { return "waits for a free packet buffer"; }});
    }

    void send_chunk(const Reply& reply, std::int64_t chunk, std::uint64_t product) {
        write_reply_headers(frame_, format_, reply, chunk, format_.floats_in(chunk, reply.n));
        machine_.memory().read(product + chunk * format_.chunk_floats * float_size,
                               std::span(frame_).subspan(format_.frame_size(0)));
        ethernet::fill_checksums(frame_);
        nic::SendRing& ring = rings_.front();
        const std::uint64_t offset = ring.posted() % buffer_count * buffer_size;
        buffers_.memory->write(buffers_.address + offset, frame_);
        ring.post({.address = buffers_.bus_address + offset,
                   .length = std::ssize(frame_),
                   .wants_completion = (ring.posted() + 1) % packets_per_completion == 0});
        ring.ring_doorbell(Simulation::now(), machine_.poster());
    }

    Context context_;
    Format format_ = context_.settings.format.format();
    host::Machine& machine_;
    DmaBuffer buffers_;
    Wake completed_;
    std::vector<std::uint8_t> frame_;
};

}  // namespace

std::unique_ptr<Replier> make_cpu_replier(const Replier::Context& context) {
    return std::make_unique<CpuReplier>(context);
}

}  // namespace twinbed::matmul
