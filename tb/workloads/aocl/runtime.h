#pragma once

#include "models/aocl/board.h"
#include "models/host/machine.h"
#include "tb/workloads/memory_device.h"

namespace twinbed::aocl {

/// A host's view of a board: buffers, and commands that wait for each other. The scenarios and the ICD both use it.
class Runtime final : public MemoryDevice {
public:
    using After = std::vector<std::int64_t>;

    /// What commands of one kind have done, once they have ended.
    struct Tally {
        std::int64_t count = 0;
        Time time;
        double bytes = 0;
    };

    struct KernelTally : Tally {
        Time pipeline;
        Time memory;  ///< on the busiest bank
        Launch last;
        Pipelines::Plan last_plan;
    };

    Runtime(Board& board, Host& host);

    std::uint64_t allocate(std::int64_t size, int bank) override { return board_.ddr().allocate(size, bank); }
    void free(std::uint64_t address) override { board_.ddr().free(address); }

    /// Both wait for the latest command, as in a queue, and then for the copy.
    void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) override;
    void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) override;

    // These return at once, with the command's number.

    /// Takes the time of a copy, for a host that keeps the bytes itself or has none.
    std::int64_t enqueue_copy(bool to_board, std::uint64_t address, std::int64_t size, After after = {});

    /// `compute` runs when the kernel ends. Throws InputError.
    std::int64_t enqueue_kernel(const Launch& launch, After after = {}, std::function<void()> compute = {});
    std::int64_t enqueue_marker(After after);

    /// Waits for a command. Returns false if the run is being ended.
    bool finish(std::int64_t number);

    Board& board() { return board_; }
    const Tally& writes() const { return writes_; }
    const Tally& reads() const { return reads_; }
    const std::map<std::string, KernelTally>& kernels() const { return kernels_; }

    /// From when the first command was queued until the last one ended.
    Time total_time() const { return last_end_ == Time{} ? Time{} : last_end_ - board_.times(1).queued; }

private:
    std::int64_t enqueue(const Copy& copy, After after);
    void count(Tally& tally, Time start, Time end, double bytes);
    void count_run(const Launch& launch, const Pipelines::Plan& plan, Time start, Time end);
    void explain_interval(const Launch& launch, const Schedule& schedule);

    Board& board_;
    Host& host_;
    host::Machine& machine_;
    std::optional<std::uint64_t> scratch_;
    Tally writes_;
    Tally reads_;
    std::map<std::string, KernelTally> kernels_;
    Time last_end_;
};

/// The host's view of a model, if that is such a board, or null.
std::unique_ptr<Device> attach_board(Model& model, Host& host);

}  // namespace twinbed::aocl
