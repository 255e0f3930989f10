#include "tb/workloads/fio/runner.h"

namespace twinbed::fio {
namespace {

constexpr std::int64_t mark_spacing = 4_KiB;

/// Marks cost this computer's memory, so of a large file only some stretches get them: 4 GiB in all.
bool gets_marks(const nvme::File& file, std::int64_t offset) {
    return offset / 1_MiB % divide_up(file.size, 4_GiB) == 0;
}

std::size_t index_of(Io::Kind kind) { return static_cast<std::size_t>(kind); }

nvme::Request::Kind request_kind(Io::Kind kind) {
    using Kind = nvme::Request::Kind;
    constexpr std::array kinds{Kind::read, Kind::write, Kind::trim, Kind::flush};
    return kinds.at(index_of(kind));
}

}  // namespace

Runner::Runner(const Job& job, const std::string& name, std::vector<nvme::File*> files, std::unique_ptr<Path> path,
               gpu::Gpu* gpu, Handlers handlers)
    : Block(&files.front()->drive->machine()),
      job_(job),
      files_(std::move(files)),
      path_(std::move(path)),
      handlers_(std::move(handlers)),
      machine_(files_.front()->drive->machine()),
      random_(name + " rate"),
      track_(this, "thread." + name, "The thread of a fio job") {
    shares_state();
    const std::int64_t stride = divide_up(job.largest_io, nvme::smallest_page) * nvme::smallest_page;
    buffers_ = allocate_for_dma(files_.front()->drive->ssd().endpoint(), gpu,
                                job.buffer_offset + stride * job.depth + 1, "a job's buffer");
    for (const nvme::File* file : files_) {
        for (const pcie::Command command : {pcie::Command::write, pcie::Command::read})
            file->drive->ssd().endpoint().requester().require_route(command, buffers_.bus_address);
    }
    for (int number = 0; number < job.depth; ++number) {
        Operation& operation = operations_.emplace_back();
        operation.call.address = buffers_.bus_address + job.buffer_offset + stride * number;
        operation.call.durable = job.synchronous;
        operation.done = [this, &operation](Time now) { complete(now, operation); };
        free_.push_back(&operation);
    }
}

void Runner::start(Time now) {
    has_started_ = true;
    clock_ = start_ = now + job_.start_delay;
    measured_from_ = start_ + job_.ramp_time;
    if (job_.runtime != Time::never()) deadline_ = std::min(deadline_, measured_from_ + job_.runtime);
    allowed_from_.fill(start_);
    next_ = pattern_.next();
    timer_.set(start_.ps);
}

void Runner::stop(Time now) {
    deadline_ = std::min(deadline_, now);
    if (awaited_ > 0) timer_.set(std::min(timer_.expiry(), std::max(now, clock_).ps));
}

void Runner::work(const char* label, Time time) {
    if (time == Time{}) return;
    const host::Machine::Turn turn = machine_.run_on(core_, clock_, time);
    track_.span(turn.start, turn.end, label);
    clock_ = turn.end;
}

/// Goes as far as it can without the agenda: until it hands I/Os to the driver, or has to wait.
void Runner::step(Cycle cycle) {
    clock_ = Time{cycle};
    awaited_ = 0;
    commit(clock_);
    while (true) {
        // As in fio, a queue that has been full is let run down to iodepth_low.
        was_full_ = free_.empty() || (was_full_ && under_way() > job_.depth_low);
        const Time due = was_full_ ? Time::never() : next_due();
        if (due <= clock_) {
            queue_next();
            if (std::ssize(queued_) < job_.batch && !free_.empty()) continue;
        }
        if (!queued_.empty()) return call_kernel();
        if (under_way() == 0 && due == Time::never()) return end();
        const std::size_t wanted = was_full_ ? std::clamp(job_.reap_least, 1, under_way()) : 1;
        if (completed_.size() < wanted) return sleep(wanted, due);
        reap();
    }
}

void Runner::call_kernel() {
    const bool calls = !job_.without_calls && job_.engine != Job::Engine::spdk;
    work("system call", calls ? *machine_.storage_costs().call : 1_ns);
    timer_.set(clock_.ps);
}

/// Until that many completions are there, or the next I/O is due.
void Runner::sleep(std::size_t completions, Time due) {
    awaited_ = completions;
    timer_.set(due == Time::never() ? no_cycle : std::min(due, std::max(deadline_, clock_)).ps);
}

void Runner::commit(Time now) {
    for (Operation* operation : queued_) {
        path_->start(now, *operation);
        work("further commands", operation->during);
    }
    queued_.clear();
}

/// When the next I/O may be issued. It is never if there is none, or if others have to complete first.
Time Runner::next_due() {
    if (was_aborted_) return Time::never();
    if (clock_ >= deadline_) {
        deadline_ = Time::never();
        thinks_until_ = {};
        allowed_from_ = {};
        pattern_.cut_short();
        next_ = pattern_.next();
    }
    if (!next_) return Time::never();
    const bool is_barrier = next_->kind == Io::Kind::sync || next_->verifies != is_verifying_;
    if ((must_drain_ || is_barrier) && under_way() > 0) return Time::never();
    must_drain_ = false;
    if (since_thought_ == job_.think_blocks) {
        since_thought_ = 0;
        thinks_until_ = clock_ + job_.think_time;
    }
    const Time allowed = next_->kind == Io::Kind::sync ? Time{} : allowed_from_.at(index_of(next_->kind));
    return std::max({start_ + next_->due, allowed, thinks_until_});
}

void Runner::queue_next() {
    Operation& operation = *free_.back();
    free_.pop_back();
    const Io& io = operation.io = std::exchange(next_, pattern_.next()).value_or(Io{});
    operation.call.kind = request_kind(io.kind);
    operation.call.file = files_[io.file];
    operation.call.offset = io.offset;
    operation.call.size = io.length;
    operation.began = clock_;
    is_verifying_ = io.verifies;
    if (job_.verifies) mark(operation);
    if (handlers_.issued) handlers_.issued(clock_ - start_, io);
    pace(io);
    work("submit", path_->prepare(operation));
    queued_.push_back(&operation);
}

void Runner::pace(const Io& io) {
    must_drain_ = io.kind == Io::Kind::sync;
    if (must_drain_) return;
    must_drain_ = job_.think_time > Time{} && ++since_thought_ == job_.think_blocks;
    const double bytes_per_second = job_.bytes_per_second.at(index_of(io.kind));
    const double ios_per_second = job_.ios_per_second.at(index_of(io.kind));
    if (bytes_per_second == 0 && ios_per_second == 0) return;
    double gap = std::max(bytes_per_second > 0 ? static_cast<double>(io.length) / bytes_per_second : 0,
                          ios_per_second > 0 ? 1 / ios_per_second : 0);
    if (job_.poisson) gap *= -std::log(1 - random_.uniform());
    // A job that has fallen behind catches up.
    allowed_from_.at(index_of(io.kind)) += Time::from_seconds(std::min(gap, longest_run.seconds()));
}

void Runner::complete(Time now, Operation& operation) {
    completed_.push() = &operation;
    if (awaited_ == 0 || completed_.size() != awaited_) return;
    const Time latency = operation.interrupts ? *machine_.storage_costs().wake : machine_.poll_latency();
    timer_.set(std::min(timer_.expiry(), (now < clock_ ? clock_ : now + latency).ps));
}

void Runner::reap() {
    for (int reaped = 0; reaped < std::max({job_.reap_least, job_.reap_most, 1}) && !completed_.empty(); ++reaped) {
        Operation& operation = *completed_.take();
        work("completion", operation.after);
        account(operation);
        free_.push_back(&operation);
    }
}

void Runner::account(Operation& operation) {
    const Io& io = operation.io;
    const bool failed = operation.outcome.bytes != io.length || operation.outcome.error != 0;
    if (failed || (io.verifies && !is_marked(operation))) {
        ++tally_.errors;
        (failed ? handlers_.failed : handlers_.mismatch)(clock_, operation);
        const Io::Kind kind = io.kind == Io::Kind::sync ? Io::Kind::write : io.kind;
        was_aborted_ |= !(failed ? job_.continues_on_error.at(index_of(kind)) : job_.continues_on_mismatch);
    } else if (clock_ > measured_from_) {
        Tally::Kind& kind = tally_.kinds.at(index_of(io.kind));
        kind.bytes += io.length;
        kind.latencies.add(clock_ - operation.began);
    }
}

void Runner::end() {
    has_ended_ = true;
    handlers_.ended(clock_);
}

Tally Runner::tally() const {
    Tally so_far = tally_;
    so_far.periods = {{measured_from_, std::max(clock_, measured_from_)}};
    return so_far;
}

// A mark tells where on the drive it belongs. The rest of the data is zeros, which cost no memory.

template <class Visit>
void Runner::for_each_mark(const Operation& operation, Visit visit) const {
    const nvme::Call& call = operation.call;
    const std::uint64_t buffer = buffers_.address + (call.address - buffers_.bus_address);
    const std::int64_t last = call.offset + call.size - std::int64_t{sizeof(std::uint64_t)};
    for (std::int64_t offset = divide_up(call.offset, mark_spacing) * mark_spacing; offset <= last;
         offset += mark_spacing) {
        if (gets_marks(*call.file, offset))
            visit(buffer + offset - call.offset, ~static_cast<std::uint64_t>(call.file->start + offset));
    }
}

void Runner::mark(const Operation& operation) const {
    if (operation.io.kind != Io::Kind::read && operation.io.kind != Io::Kind::write) return;
    buffers_.memory->clear(buffers_.address + (operation.call.address - buffers_.bus_address), operation.call.size);
    if (operation.io.kind == Io::Kind::read) return;
    for_each_mark(operation, [&](std::uint64_t address, std::uint64_t word) {
        buffers_.memory->write(address, nvme::wire_bytes(word));
    });
}

bool Runner::is_marked(const Operation& operation) const {
    bool all = true;
    for_each_mark(operation, [&](std::uint64_t address, std::uint64_t word) {
        std::uint64_t found = 0;
        buffers_.memory->read(address, nvme::wire_bytes(found));
        all &= found == word;
    });
    return all;
}

}  // namespace twinbed::fio
