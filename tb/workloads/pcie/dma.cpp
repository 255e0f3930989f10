#include "models/core/text.h"
#include "models/gpu/gpu.h"
#include "models/pcie/dma_card.h"
#include "tb/workloads/dma_memory.h"
#include "tb/workloads/host.h"
#include "tb/workloads/workload.h"

namespace twinbed {
namespace {

using pcie::Command;

/// pcie-bench's two tests: one transfer alone for its latency, then many back to back for their rate.
class DmaBench final : public Measurement {
public:
    using Measurement::Measurement;

private:
    Param<std::string> card_name{this, "card", "card", "The DMA card"};
    Param<std::string> op{this, "op", "read", "What the card does", one_of({"read", "write", "both"})};
    Param<Bytes> size{this, "size", 2_KiB, "Bytes of each transfer", between(1_B, 64_GiB)};
    Param<std::int64_t> count{this, "transfers", 10'000, "Transfers in each direction", between(2.0, 1e9)};
    Param<std::string> memory{this, "memory", "pinned", "The buffer: pinned or pageable host memory, or a GPU's name"};

    Metric bandwidth = metric("dma.bandwidth", Unit::bit_rate, "Data in one direction; with both, in the slower");
    Metric latency = metric("dma.latency", Unit::time, "Of one transfer alone; with both, of a read");

    pcie::DmaCard* card = nullptr;
    std::vector<pcie::DmaCard::Job> jobs;

    void prepare() override {
        card = &lab->model<pcie::DmaCard>(card_name, "DMA card");
        const std::int64_t window = std::max<std::int64_t>(*size, 8_KiB);
        const std::uint64_t address = memory.blamed_for([&] { return allocate(window); });
        if (*op != "write") jobs.push_back({Command::read, address, window, *size, *count});
        if (*op != "read") jobs.push_back({Command::write, address, window, *size, *count});
        if (*memory == "pageable") return;
        for (const pcie::DmaCard::Job& job : jobs) card->endpoint().requester().require_route(job.command, address);
    }

    std::uint64_t allocate(std::int64_t window) const {
        if (*memory == "pageable")
            return host::Machine::above(card->endpoint()).allocate(window, host::Machine::Pages::pageable);
        if (is_near(*memory, "pinned") && *memory != "pinned") throw InputError("did you mean 'pinned'?");
        gpu::Gpu* gpu = *memory == "pinned" ? nullptr : &lab->model<gpu::Gpu>(memory, "GPU");
        return allocate_for_dma(card->endpoint(), gpu, window, "the buffer").bus_address;
    }

    /// Waits for an earlier step to be done with the card, or for this one.
    bool wait_for_card() const {
        const auto is_idle = [&] {
            return std::ranges::none_of(jobs, [&](const auto& job) { return card->busy(job.command); });
        };
        return lab->host().wait_until({card->path(), [&] { return "The host waits for " + card->path(); }}, is_idle,
                                      &card->done);
    }

    void run() override {
        if (!wait_for_card()) return;
        pcie::DmaCard::Job alone = jobs.front();
        alone.count = 1;
        const Time start = Simulation::now();
        card->start(start, alone);
        if (!wait_for_card()) return;
        if (*memory == "pageable") return;  // it has faulted, which says all
        latency.set((card->last_done(alone.command) - start).seconds());

        for (const pcie::DmaCard::Job& job : jobs) card->start(Simulation::now(), job);
        if (!wait_for_card()) return;
        Time longest;
        for (const pcie::DmaCard::Job& job : jobs)
            longest = std::max(longest, card->last_done(job.command) - card->first_done(job.command));
        bandwidth.set(8 * static_cast<double>(*size) * static_cast<double>(*count - 1) / longest.seconds());
    }
};

const Workloads::Add<DmaBench> dma_workload{"pcie.dma", "Measures the rate and latency of a DMA card's transfers"};

}  // namespace
}  // namespace twinbed
