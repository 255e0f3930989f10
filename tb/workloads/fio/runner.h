#pragma once

#include "models/core/track.h"
#include "tb/workloads/dma_memory.h"
#include "tb/workloads/fio/path.h"
#include "tb/workloads/fio/report.h"

namespace twinbed::fio {

/// The thread of one job, on a core of its own while there are enough. It runs on the agenda, because a host program
/// would cost a context switch for every I/O.
class Runner final : public Block {
public:
    struct Handlers {
        std::function<void(Time)> ended;
        std::function<void(Time, const Operation&)> failed;
        std::function<void(Time, const Operation&)> mismatch;
        std::function<void(Time, const Io&)> issued{};  ///< gets the time since the job's start
    };

    /// Only before the run. With a GPU, the buffers lie there. Throws InputError.
    Runner(const Job& job, const std::string& name, std::vector<nvme::File*> files, std::unique_ptr<Path> path,
           gpu::Gpu* gpu, Handlers handlers);

    void start(Time now);

    /// It finishes what is under way, and ends.
    void stop(Time now);

    const Job& job() const { return job_; }
    bool has_started() const { return has_started_; }
    bool has_ended() const { return has_ended_; }
    bool was_aborted() const { return was_aborted_; }

    /// So far, if it has not ended.
    Tally tally() const;

private:
    void step(Cycle cycle);
    void work(const char* label, Time time);
    void call_kernel();
    void sleep(std::size_t completions, Time due);
    void commit(Time now);
    Time next_due();
    void queue_next();
    void pace(const Io& io);
    void complete(Time now, Operation& operation);
    void reap();
    void account(Operation& operation);
    void end();
    int under_way() const { return job_.depth - static_cast<int>(free_.size()); }

    /// Visits each place in the buffer at which a write leaves a mark, with that mark.
    template <class Visit>
    void for_each_mark(const Operation& operation, Visit visit) const;
    void mark(const Operation& operation) const;
    bool is_marked(const Operation& operation) const;

    const Job& job_;
    std::vector<nvme::File*> files_;
    std::unique_ptr<Path> path_;
    Handlers handlers_;
    host::Machine& machine_;
    int core_ = machine_.assign_core();
    Pattern pattern_{job_};
    Random random_;
    Track track_;
    DmaBuffer buffers_;
    std::deque<Operation> operations_;

    bool has_started_ = false;
    bool has_ended_ = false;
    bool was_aborted_ = false;
    Time start_;
    Time measured_from_;
    Time deadline_ = Time::never();
    Time clock_;  // how far the thread has come, which may be ahead of the agenda
    std::optional<Io> next_;
    PerKind<Time> allowed_from_{};
    Time thinks_until_;
    int since_thought_ = 0;
    bool must_drain_ = false;  // before the next I/O
    bool is_verifying_ = false;
    bool was_full_ = false;
    std::size_t awaited_ = 0;  // completions, while it sleeps
    std::vector<Operation*> free_;
    std::vector<Operation*> queued_;
    Ring<Operation*> completed_;
    Tally tally_;
    Timer timer_{this, picosecond_clock, calls<&Runner::step>};
};

}  // namespace twinbed::fio
