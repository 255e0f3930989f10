#include <fmt/core.h>

#include "models/core/random.h"
#include "tb/workloads/buffers.h"
#include "tb/workloads/vnx/connection.h"

namespace twinbed::vnx {
namespace {

/// mm2s sends a buffer of random bytes, s2mm stores it, and the host compares the two.
class BufferTransfer final : public Connection {
public:
    explicit BufferTransfer(const Context& context) : Connection(context, {.near = 1, .far = 1}) {}

private:
    Param<Bytes> size{this, "size", 140'800_B, "Bytes to move; the kernels move whole beats of 64",
                      between(1_B, 2_GiB)};

    Metric bytes = metric("bytes.received", Unit::size, "Bytes that the receiving kernel accepted");
    Metric match = metric("data.match", Unit::count, "1 if the two buffers are the same");
    Metric cycles_sent = metric("cycles.sent", Unit::cycles, "From the first beat that mm2s sent to the last");
    Metric cycles_received =
        metric("cycles.received", Unit::cycles, "From the first beat that s2mm accepted to the last");

    NamedBuffer source;
    NamedBuffer destination;

    KernelDriver sender() const {
        return {*near.card, fmt::format("krnl_mm2s_{}", *near.interface_number), "vnx-basic"};
    }
    KernelDriver receiver() const {
        return {*far.card, fmt::format("krnl_s2mm_{}", *far.interface_number), "vnx-basic"};
    }

    void prepare() override {
        Connection::prepare();
        sender();
        receiver();
        for (End* end : {&near, &far}) {
            // Where there are generators too, the first sockets lead to those.
            const bool has_generators =
                end->card->has(fmt::format("traffic_generator_{}_0.CTRL", *end->interface_number));
            if (has_generators && !end->socket.set_at()) end->socket.change(std::to_string(generator_count));
        }
        source = {near.card, *size, near.card->allocate(*size, 0)};
        destination = {far.card, *size, far.card->allocate(*size, near.card == far.card ? 1 : 0)};
    }

    void run() override {
        Connection::run();
        Random random(named("vnx.transfer"));
        fill_buffer(source, [&](std::span<std::uint8_t> chunk) { random.fill(chunk); });
        near.interface().clear_probes();
        far.interface().clear_probes();

        receiver().write("out", destination.address);
        receiver().write("size", *size);
        receiver().start();
        sender().write("in_r", source.address);
        sender().write("size", *size);
        sender().write("dest", *near.socket);
        sender().start();

        const KernelDriver& arriving = far.interface().network();
        const std::string probe = far.interface().received_probe();
        sender().wait_until_idle(arriving.progress_of(probe + "_bytes", *size));
        receiver().wait_until_idle();
        const auto arrived = static_cast<std::int64_t>(arriving.read(probe + "_bytes"));
        bytes.set(arrived);
        cycles_received.set(arriving.read(probe + "_cycles"));
        cycles_sent.set(near.interface().network().read(near.interface().sent_probe() + "_cycles"));
        match.set(arrived >= *size && count_differences(source, destination) == 0);
    }
};

const Workloads::Add<BufferTransfer> transfer_workload{"vnx.transfer",
                                                       "Moves a buffer from one VNx card to another, and checks it"};

}  // namespace
}  // namespace twinbed::vnx
