#pragma once

#include "tb/workloads/nic/driver.h"

namespace twinbed::nic {

/// How a GPU's blocks receive and copy frames.
struct KernelSettings : Scope {
    explicit KernelSettings(Scope* step, int usual_batch = 0)
        : Scope(step),
          batch(this, "batch", usual_batch,
                "Frames that end a receive call before its timeout; 0 for no limit, as in the original service",
                between(0, 1 << 20)) {}

    Param<int> threads{this, "threads", 512, "Threads of each GPU block", between(1, 1024), Origin::source};
    Param<Time> window{this, "window", 1_ms, "Timeout of a block's receive call", between(1_us, 10_s), Origin::source};
    Param<int> batch;
    Param<Time> round{this,
                      "copy_round",
                      0_ns,
                      "Time for each thread to copy a frame of 1,500 B; 0 for one load from L2 for each word",
                      between(0_ns, 10_s),
                      Origin::assumed};

    /// Threads work side by side, so a round takes as long as its longest frame.
    Time round_time(const gpu::Chip& chip, std::int64_t frame_size) const;
};

/// The persistent kernel of GPUNetIO: a block for each ring, which collects frames until its call times out, lets each
/// thread copy one in each round, and looks at a stop flag. It polls for ever, but an idle block makes no events.
class ReceiveKernel final : public gpu::PersistentKernel, Pinned {
public:
    /// The receive call that collected a batch.
    struct Call {
        Time began;
        Time ended;
    };

    /// The code that a program puts into the kernel.
    class Application {
    public:
        virtual ~Application() = default;
        virtual void begin_block(Time /*now*/, int /*queue*/) {}

        /// What a thread does with a frame.
        virtual void take(Time now, int queue, const Completion& completion) = 0;

        /// What thread 0 does after a batch that was not empty. If it returns false, it is asked again after retry().
        virtual bool end_batch(Time /*now*/, int /*queue*/, Call /*call*/) { return true; }
    };

    ReceiveKernel(gpu::Gpu& gpu, ReceiveRings& rings, const KernelSettings& settings, Application& application);

    int blocks() const override { return static_cast<int>(blocks_.size()); }
    void start(Time now) override;
    void retry(Time now, int queue);

    /// The CPU writes the flag through BAR1.
    void set_stop_flag(Time now, bool stop) const;

    /// Whether a frame is in a ring or in a batch.
    bool has_work() const;

    /// The timestamp of the oldest frame that no thread has copied yet, or never.
    Time oldest_waiting() const;

private:
    class Receiving final : public Block {
    public:
        Receiving(ReceiveKernel& kernel, ReceiveRing& ring, int queue);

        void listen(Time now);
        void look(Time now);
        void retry(Time now);
        Time oldest_waiting() const;
        bool has_work() const { return !batch_.empty() || ring_.completions().has(); }

    private:
        enum class State { off, listening, copying, held_up };

        void step(Cycle cycle);
        void end_window(Time now);
        void begin_round(Time now);
        void end_round(Time now);
        std::span<const Completion> round() const;

        ReceiveKernel& kernel_;
        ReceiveRing& ring_;
        int queue_;
        Resource load_;
        Track track_;
        State state_ = State::off;
        Call call_;  // with the empty ones before it
        std::vector<Completion> batch_;
        std::size_t copied_ = 0;
        Timer timer_{this, picosecond_clock, calls<&Receiving::step>};
    };

    bool must_stop() const;

    gpu::Gpu& gpu_;
    const KernelSettings& settings_;
    Application& application_;
    DmaBuffer stop_flag_;
    std::deque<Receiving> blocks_;
};

}  // namespace twinbed::nic
