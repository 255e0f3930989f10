#include "tb/workloads/thread.h"

#include <fmt/core.h>

#include "models/core/simulation.h"
#include "models/host/machine.h"

namespace twinbed {
namespace {

std::string track_name(const std::string& thread) { return "thread." + thread; }

std::string free_name(const Scope& machine, const std::string& name) {
    const std::vector<Track*> tracks = machine.declared<Track>();
    std::string wanted = name;
    for (int number = 2; std::ranges::count(tracks, track_name(wanted), &Track::name) > 0; ++number)
        wanted = name + std::to_string(number);
    return wanted;
}

}  // namespace

Thread::Thread(Host& host, host::Machine& machine, const std::string& name)
    : host_(host),
      machine_(machine),
      name_(free_name(machine, name)),
      track_(&machine, track_name(name_), "What the thread is doing") {}

void Thread::work(const char* label, Time time) {
    if (stopping() || time == Time{}) return;
    const Time now = Simulation::now();
    const host::Machine::Turn slot = machine_.run(now, time);
    if (slot.start > now) track_.span(now, slot.start, "wait for a core");
    track_.span(slot.start, slot.end, label);
    host_.sleep(slot.end - now);
}

void Thread::pause(const char* label, Time time) {
    if (stopping() || time <= Time{}) return;
    track_.span(Simulation::now(), Simulation::now() + time, label);
    host_.sleep(time);
}

bool Thread::wait(const Wait& wait) {
    if (stopping() || wait.until()) return !stopping();
    track_.begin(Simulation::now(), wait.label);
    const auto explain = [&] {
        return wait.explain ? fmt::format("The thread '{}' of {} {}", name_, machine_.path(), wait.explain()) : "";
    };
    const bool holds = host_.wait_until({machine_.path(), explain}, wait.until, wait.wake, wait.deadline);
    track_.end(Simulation::now());
    return holds;
}

}  // namespace twinbed
