#include <fmt/core.h>

#include "models/alveo/kernel.h"
#include "models/core/ring.h"

namespace twinbed::alveo {
namespace {

/// What mm2s and s2mm have in common: a buffer, a size, and moving whole beats only.
class DataMover : public Kernel {
public:
    DataMover(const sc_core::sc_module_name& name, const char* buffer_name)
        : Kernel(name), buffer_(registers, 0x10, buffer_name, "Address of the buffer", {.bits = 64, .pointer = true}) {
        KernelControl::add_interrupt_registers(registers);
    }

protected:
    KernelRegisters registers{this, 0x1000};
    KernelControl control{this, registers, [this](Cycle now) { start(now); }};
    MemoryPort memory{this};
    Param<int> outstanding{
        this, "outstanding", 256, "Beats that may be on their way to or from HBM", between(1, 65536), Origin::assumed};

    std::uint64_t address = 0;
    std::int64_t remaining = 0;  // bytes

    void advance(std::int64_t bytes) {
        address += bytes;
        remaining -= bytes;
    }

private:
    Register buffer_;
    Register size_{registers, 0x1C, "size", "Bytes to move; only whole beats of 64 are moved"};
    Finding odd_size_{this, "size-not-multiple-of-64", "The last bytes of a transfer were left out"};

    virtual void begin(Cycle now) = 0;

    void start(Cycle now) {
        if (!control.idle()) return control.report_busy(now);
        const auto size = static_cast<std::int64_t>(*size_);
        address = *buffer_;
        remaining = size - size % beat_bytes;
        if (remaining != size) {
            odd_size_.raise(clock.edge(now), [&] {
                return fmt::format(
                    "size is {}, but the kernel moves whole beats of 64 bytes, so it leaves out the last {}. Pad the "
                    "buffer and set size to {}.",
                    size, size - remaining, remaining + beat_bytes);
            });
        }
        control.begin(now);
        if (remaining == 0) return control.finish_at(now + 1);
        begin(now);
    }
};

class Mm2s final : public DataMover {
public:
    explicit Mm2s(const sc_core::sc_module_name& name) : DataMover(name, "in_r") { timer.feeds(out); }

private:
    struct Fetched {
        Cycle ready;
        Packet packet;
    };

    Param<Bytes> packet_size{
        this, "packet_size", 1408_B, "Bytes after which it ends a packet", between(64_B, 64_KiB), Origin::source};
    Register dest{registers, 0x24, "dest", "TDEST: the index of the socket to send on"};
    StreamOut out{this, "out", "The buffer, in packets", clock};
    Source sent{this, "packets", "Packets read from the buffer", Source::Kind::payload};
    Timer timer{this, clock, calls<&Mm2s::send>};

    Ring<Fetched> fetched;
    std::int64_t fetched_beats = 0;
    std::uint16_t socket = 0;

    void begin(Cycle now) override {
        socket = static_cast<std::uint16_t>(*dest);
        fetch(now);
        timer.set(fetched.front().ready);
    }

    void fetch(Cycle now) {
        const Time time = clock.edge(now);
        while (remaining > 0 && fetched_beats < *outstanding) {
            Packet packet = sent.make(time, std::min(remaining, beats_of(*packet_size) * beat_bytes));
            packet->dest = socket;
            const Time ready = memory.read(time, address, packet->bytes());
            advance(packet->size());
            fetched_beats += packet->beats();
            fetched.push() = {clock.next_cycle(ready), std::move(packet)};
        }
    }

    void send(Cycle now) {
        Packet packet = std::move(fetched.front().packet);
        fetched.pop();
        const Cycle end = now + packet->beats();
        fetched_beats -= packet->beats();
        packet->arrived = packet->taken = clock.edge(now);  // a packet's latency counts from its first beat
        out.send(now, std::move(packet));
        fetch(now);
        if (fetched.empty()) return control.finish_at(end);
        timer.set(std::max(end, fetched.front().ready));
    }

    std::string waiting_for() const override {
        return fetched.empty() ? "" : "cannot send its next packet, because its output is not ready";
    }
};

class S2mm final : public DataMover {
public:
    explicit S2mm(const sc_core::sc_module_name& name) : DataMover(name, "out") { in.pause(not_running); }

private:
    static constexpr const char* not_running = "is not running, so it accepts nothing";

    Stage stage{this, "writer", "Writes beats to HBM", clock, calls<&S2mm::store>};
    StreamIn in{stage, "in", "Data to store; packet ends and TDEST are ignored"};
    Fifo writes{this, "writes", clock, {*outstanding}, "beats"};
    Sink stored{this, "packets", "Packets stored in the buffer"};

    std::int64_t consumed = 0;  // bytes of the front packet; a run may end in the middle of one
    Cycle written_at = 0;
    std::vector<std::uint8_t> beats;

    void begin(Cycle now) override { in.resume(now); }

    void store(Cycle now, StreamIn& /*in*/) {
        const PacketData& packet = in.front();
        const std::int64_t whole = packet.beats() * beat_bytes;
        const std::int64_t size = std::min(remaining, whole - consumed);
        beats.assign(packet.data() + consumed, packet.data() + std::min(packet.size(), consumed + size));
        beats.resize(size);  // TKEEP is ignored, so a short beat takes a full one's place
        written_at = std::max(written_at, clock.next_cycle(memory.write(clock.edge(now), address, beats)));
        writes.hold(now, written_at, beats_of(size));
        advance(size);

        Cycle end = now + beats_of(size);
        consumed = (consumed + size) % whole;
        if (consumed == 0) {
            Packet taken = in.take(now, beats_of(size));
            end = now + taken->span;
            stored.deliver(std::move(taken));
        }
        stage.rest_until(std::max(end, writes.room_from(beats_of(size))));
        if (remaining > 0) return;
        in.pause(not_running);
        control.finish_at(std::max(end, written_at));
    }

    std::string waiting_for() const override {
        return remaining == 0 ? "" : fmt::format("waits for {} more bytes, and has no timeout", remaining);
    }
};

const Models::Add<Mm2s> mm2s_model{"vnx.mm2s", "Sends a buffer as a stream of packets", "alveo"};
const Models::Add<S2mm> s2mm_model{"vnx.s2mm", "Stores a stream in a buffer", "alveo"};

}  // namespace
}  // namespace twinbed::alveo
