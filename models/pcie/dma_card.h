#pragma once

#include "models/core/simulation.h"
#include "models/pcie/endpoint.h"

namespace twinbed::pcie {

/// A card that does nothing but DMA, as the NFP-6000 does under pcie-bench.
class DmaCard final : public Model {
public:
    /// Transfers of one size, to and fro through a buffer.
    struct Job {
        Command command = Command::read;
        std::uint64_t address = 0;
        std::int64_t window = 0;  ///< the buffer's size, which is at least a transfer's
        std::int64_t size = 0;
        std::int64_t count = 0;
    };

    explicit DmaCard(const sc_core::sc_module_name& name) : Model(name) {
        writes_.channel().limit(write_engine_, Channel::Counts::transfers);
    }

    Endpoint& endpoint() { return endpoint_; }

    /// The card runs one job of reads and one of writes at a time.
    void start(Time now, const Job& job) { engine(job.command).start(now, job); }
    bool busy(Command command) { return engine(command).busy(); }

    /// When the first transfer of the latest job was complete, and the last.
    Time first_done(Command command) { return engine(command).first_done; }
    Time last_done(Command command) { return engine(command).last_done; }

    Wake done{1_us};

private:
    class Engine final : public Block {
    public:
        Engine(DmaCard* card, const std::string& name);

        void start(Time now, const Job& job);
        bool busy() const { return landed_ < job_.count; }
        Channel& channel() { return copier_.channel(); }

        Time first_done;
        Time last_done;

    private:
        std::uint64_t address_of(std::int64_t number) const;
        void issue(Cycle now);
        void land(Time now);

        DmaCard& card_;
        Job job_;
        std::int64_t issued_ = 0;
        std::int64_t landed_ = 0;
        Copier copier_;
        Counter transfers_;
        Timer timer_{this, picosecond_clock, calls<&Engine::issue>};
    };

    Engine& engine(Command command) { return command == Command::read ? reads_ : writes_; }

    Param<Time> setup_{
        this, "setup", 120_ns, "What its DMA engine adds to a transfer's latency", between(0_ns, 1_ms), Origin::fitted};
    Param<ByteRate> staging_{this,
                             "staging_rate",
                             7'000_MBps,
                             "Rate at which a transfer passes its internal bus. Transfers overlap there",
                             between(1_MBps, 1'000'000_MBps),
                             Origin::fitted};
    Param<Rate> write_rate_{
        this, "write_rate", {47.4e6}, "The most writes that it starts", between(Rate{1e3}, Rate{1e10}), Origin::fitted};
    Endpoint endpoint_{this, {.ability = {}, .tags = 32, .tag_overhead = *setup_}};
    SparseMemory memory_;
    Capacity write_engine_{this, "write_engine", "What starts its writes", write_rate_->value};
    Engine reads_{this, "reads"};
    Engine writes_{this, "writes"};
};

}  // namespace twinbed::pcie
