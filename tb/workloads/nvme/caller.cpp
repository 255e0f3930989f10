#include "tb/workloads/nvme/caller.h"

namespace twinbed::nvme {

Caller::Caller(Thread& thread, Drive& drive, bool polls)
    : thread_(thread),
      drive_(drive),
      queue_(drive.driver().assign_queue(polls)),
      stack_(queue_.interrupt() ? Costs::Stack::interrupts : Costs::Stack::polling),
      wake_latency_(queue_.interrupt() ? *drive.machine().storage_costs().wake : drive.machine().poll_latency()) {
    request_.done = [this](Time now) {
        done_ = now;
        wake_.raise(now);
    };
}

Outcome Caller::call(const Call& call) {
    if (std::optional<Outcome> early = translate(call, request_)) {
        thread_.work("system call", *drive_.machine().storage_costs().call);
        return *early;
    }
    run(queue_, *call.file);
    return outcome_of(call, request_);
}

const Request& Caller::pass(const Command& command, bool admin, std::uint64_t address, std::int64_t size) {
    request_.kind = Request::Kind::raw;
    request_.raw = command;
    request_.address = address;
    request_.size = size;
    run(admin ? drive_.driver().admin_queue() : queue_, drive_.whole());
    return request_;
}

void Caller::run(QueuePair& queue, const File& file) {
    const Costs costs(file, request_, stack_);
    thread_.work("system call", *drive_.machine().storage_costs().call + costs.before);
    if (thread_.stopping()) return;
    done_.reset();
    queue.submit(Simulation::now(), request_);
    if (done_) return;
    thread_.work("further commands", costs.during);
    const auto explain = [this] { return "waits for " + drive_.ssd().path(); };
    if (!thread_.wait({"wait for the drive", &wake_, [this] { return done_.has_value(); }, explain})) return;
    // It may have been woken for something else, before the news of this could have come.
    thread_.pause("wait for the drive", done_.value_or(Time{}) + wake_latency_ - Simulation::now());
    thread_.work("completion", costs.after);
}

}  // namespace twinbed::nvme
