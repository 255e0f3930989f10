#include <array>

#include <fmt/core.h>

#include "models/alveo/benchmark_formats.h"
#include "models/alveo/kernel.h"
#include "models/core/bytes.h"

namespace twinbed::alveo {
namespace {

/// Turns a generator's summary records into round-trip times, and writes them to a buffer in batches.
class Collector final : public Kernel {
public:
    explicit Collector(const sc_core::sc_module_name& name) : Kernel(name) {
        KernelControl::add_interrupt_registers(registers);
        registers.add(0x1C, "received_packets", "An argument that the notebooks set and nothing uses",
                      {.bits = 64, .pointer = true});
    }

private:
    static constexpr std::int64_t sample_size = 4;
    static constexpr std::int64_t per_word = beat_bytes / sample_size;
    static constexpr std::int64_t words_per_batch = 64;
    static constexpr std::int64_t per_batch = per_word * words_per_batch;

    Param<Cycles> flush_overhead{this,
                                 "flush_overhead",
                                 by_revision(1_cycles, 3_cycles),
                                 "What a flush takes beyond its 64 words",
                                 between(0_cycles, 100'000_cycles),
                                 Origin::fitted};

    KernelRegisters registers{this, 0x1000};
    KernelControl control{this, registers, [this](Cycle now) { start(now); }};
    Register buffer{registers,
                    0x10,
                    "out",
                    "Address of the buffer, which takes one uint32 per sample",
                    {.bits = 64, .pointer = true}};
    Register record_count{registers,
                          0x28,
                          "record_count",
                          "Records stored by the last run that ended",
                          {.access = Register::Access::read_only, .bits = 40}};

    Stage stage{this, "reader", "Reads records, or flushes", clock, calls<&Collector::read>};
    StreamIn in{stage, "in", "Summary records; the one with TLAST ends the run"};
    MemoryPort memory{this};

    Counter samples{this, "samples", "Round-trip times stored"};
    Sink end_markers{this, "end_markers", "Records that ended a run"};
    Finding not_started{this, "collector-not-started", "Records came while the collector was not running"};
    Probe rtt{this, "rtt", 32, "The latest sample, in cycles"};

    bool collecting = false;
    std::uint64_t address = 0;
    std::int64_t count = 0;
    std::array<std::uint8_t, per_batch * sample_size> batch{};

    void start(Cycle now) {
        if (!control.idle()) return control.report_busy(now);
        control.begin(now);
        collecting = true;
        address = *buffer;
        count = 0;
        in.resume(now);
    }

    void read(Cycle now, StreamIn& /*in*/) {
        if (!collecting) [[unlikely]]
            return refuse(now);
        if (in.front().last()) [[unlikely]]
            return end_run(now);
        store(in.front());
        if (count % per_batch != 0) return void(in.take(now, 1));
        flush(now, words_per_batch);
        // Its input is not ready during the flush, which makes the generator record a reply twice.
        in.take(now, 1, now + 1 + words_per_batch + *flush_overhead);
    }

    void store(PacketData& summary) {
        if (summary.size() < record::size) [[unlikely]]
            summary.resize(record::size);
        const std::uint64_t cycles = load_little<field_size>(summary.data() + record::received_at) -
                                     load_little<field_size>(summary.data() + record::sent_at);
        store_little<sample_size>(&batch[count++ % per_batch * sample_size], cycles);
        rtt.set(stage.time(), static_cast<std::uint32_t>(cycles));
        ++samples;
    }

    /// Returns the cycle at which the words are in memory.
    Cycle flush(Cycle now, std::int64_t words) {
        const Time done = memory.write(clock.edge(now), address, std::span(batch).first(words * beat_bytes));
        address += words * beat_bytes;
        return clock.next_cycle(done);
    }

    /// The kernel gathers samples in one word that it never clears, so the word before shows through in the last.
    void fill_last_word() {
        for (std::int64_t stale = count; stale % per_word != 0; ++stale) {
            const std::uint8_t* before = &batch[(stale + per_batch - per_word) % per_batch * sample_size];
            store_little<sample_size>(&batch[stale % per_batch * sample_size],
                                      count < per_word ? 0 : load_little<sample_size>(before));
        }
    }

    void end_run(Cycle now) {
        end_markers.deliver(in.take(now, 1));
        collecting = false;
        record_count[0] = count;
        fill_last_word();
        const std::int64_t words = divide_up(count % per_batch, per_word);
        control.finish_at(words == 0 ? now + 1 : flush(now, words));
    }

    void refuse(Cycle now) {
        in.pause("is not running, so it accepts no records");
        not_started.raise(clock.edge(now), [] {
            return "The collector was not running when its generator had a record for it. The generator then stops "
                   "accepting replies, which blocks the whole receive path. Start the collector before the generator.";
        });
    }

    std::string waiting_for() const override {
        return collecting ? fmt::format("has {} records, and waits for its generator to end the run", count) : "";
    }
};

const Models::Add<Collector> collector_model{"vnx.collector", "Stores a traffic generator's round-trip times", "alveo"};

}  // namespace
}  // namespace twinbed::alveo
