#include "models/gpu/copy_engines.h"

namespace twinbed::gpu {

CopyEngines::Way::Way(Scope* gpu, const std::string& name, const std::string& what, Time usual_overhead)
    : overhead(gpu, name + "_overhead", usual_overhead, "Fixed cost of each queued copy " + what, between(0_ns, 1_s),
               Origin::fitted),
      rate(gpu, name + "_rate", 1'000'000_MBps, "The most that all copies " + what + " move, whatever the link",
           between(1_MBps, 1'000'000_MBps), Origin::assumed),
      capacity(gpu, name + "_engines", "The engines that copy " + what, rate->value),
      bytes(gpu, name + "_bytes", "Bytes copied " + what) {}

CopyEngines::Engine::Engine(CopyEngines* owner)
    : copier(owner, owner->bus_, owner->memory_,
             {[this, owner](Time now) { owner->land(now, *this); }, [this](Time now) { sent = now; }}) {}

CopyEngines::CopyEngines(Scope* gpu, pcie::Requester& bus, SparseMemory& memory)
    : Scope(gpu), bus_(bus), memory_(memory) {
    for (int number = 0; number < *count_; ++number) engines_.emplace_back(this);
}

void CopyEngines::start(Time now, const Copy& copy, Done done) {
    if (waiting_.empty()) waiting_since_ = now;
    waiting_.push_back({copy, std::move(done)});
    dispatch(now);
}

void CopyEngines::dispatch(Time now) {
    for (Engine& engine : engines_) {
        if (waiting_.empty()) return;
        if (engine.done) continue;
        const Copy copy = waiting_.front().copy;
        engine.done = std::move(waiting_.front().done);
        waiting_.pop_front();
        if (now > waiting_since_) all_taken_.use(std::exchange(waiting_since_, now), now, true);
        const auto command = copy.direction == Copy::Direction::to_device ? pcie::Command::read : pcie::Command::write;
        way(copy.direction).bytes += copy.size;
        engine.copier.channel().limit(way(copy.direction).capacity);
        engine.copier.start(now, {command, copy.bus_address, copy.size}, copy.device_address);
    }
}

void CopyEngines::land(Time now, Engine& engine) {
    std::exchange(engine.done, nullptr)(engine.sent, now);
    dispatch(now);
}

}  // namespace twinbed::gpu
