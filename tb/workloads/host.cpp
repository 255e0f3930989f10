#include "tb/workloads/host.h"

#include <algorithm>
#include <set>

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>

#include "models/core/agenda.h"
#include "models/core/kernel_time.h"
#include "models/core/simulation.h"

namespace twinbed {

struct Host::Kernel {
    // No component can have these names, as it could those that SystemC would give.
    sc_core::sc_event stopped{sc_core::sc_gen_unique_name("twinbed:stopped")};
    sc_core::sc_event changed{sc_core::sc_gen_unique_name("twinbed:changed")};
    sc_core::sc_event program_ended{sc_core::sc_gen_unique_name("twinbed:program_ended")};
    std::vector<sc_core::sc_process_handle> programs;          // in the order of their start
    std::set<std::pair<std::uint64_t, std::ptrdiff_t>> awake;  // the delta cycle in which each woke, and its number
    std::uint64_t last_turn = 0;                               // a delta cycle
};

Host::Host() : kernel_(std::make_unique<Kernel>()) {}
Host::~Host() = default;

void Host::spawn(std::function<void()> program) {
    const auto body = [this, program = std::move(program)] {
        try {
            take_turn();
            program();
        } catch (const std::exception&) {
            if (!failure_) failure_ = std::current_exception();
            simulation().pause();
        }
        kernel_->program_ended.notify(sc_core::SC_ZERO_TIME);
    };
    kernel_->programs.push_back(sc_core::sc_spawn(body, sc_core::sc_gen_unique_name("twinbed:host")));
}

void Host::run_in_parallel(const std::vector<std::function<void()>>& programs) {
    std::vector<sc_core::sc_process_handle> started;
    for (const std::function<void()>& program : programs) {
        spawn(program);
        started.push_back(kernel_->programs.back());
    }
    while (!std::ranges::all_of(started, &sc_core::sc_process_handle::terminated))
        sc_core::wait(kernel_->program_ended);
    take_turn();
}

void Host::take_turn(bool only_looks) {
    const auto& programs = kernel_->programs;
    const auto number = std::ranges::find(programs, sc_core::sc_get_current_process_handle()) - programs.begin();
    const auto ticket = kernel_->awake.emplace(sc_core::sc_delta_count(), number).first;
    do {
        sc_core::wait(sc_core::SC_ZERO_TIME);
    } while (ticket != kernel_->awake.begin() || kernel_->last_turn == sc_core::sc_delta_count());
    kernel_->awake.erase(ticket);
    kernel_->last_turn = sc_core::sc_delta_count();
    if (!only_looks) agenda.fast_forward.disturb();
    if (heartbeat) heartbeat();
}

void Host::sleep(Time time) {
    if (stopping_) return;
    sc_core::wait(to_kernel(time), kernel_->stopped);
    take_turn();
}

void Host::let_others_finish() {
    // A notification takes one delta cycle to wake a program, which then draws its ticket in the next.
    for (int calm = 0; calm < 3 && !stopping_;) {
        sc_core::wait(sc_core::SC_ZERO_TIME);
        const bool others_run = !kernel_->awake.empty() || kernel_->last_turn + 1 >= sc_core::sc_delta_count();
        calm = others_run ? 0 : calm + 1;
    }
    if (heartbeat) heartbeat();
}

void Host::doze(Time deadline, const Wake* wake, bool only_looks) {
    if (stopping_) return;
    sc_core::sc_event_or_list events = kernel_->stopped | kernel_->changed;
    if (wake) events |= wake->event();
    if (deadline == Time::never()) {
        sc_core::wait(events);
    } else {
        sc_core::wait(to_kernel(deadline - Simulation::now()), events);
    }
    take_turn(only_looks);
}

bool Host::wait_until(Waiter waiter, const std::function<bool()>& holds, const Wake* wake, Time deadline) {
    const Waiting waiting(*this, std::move(waiter));
    while (!stopping_ && !holds() && Simulation::now() < deadline) doze(deadline, wake);
    return !stopping_ && holds();
}

void Host::await(const Wake& wake) {
    if (!stopping_) sc_core::wait(kernel_->stopped | wake.event());
}

void Host::note_change() { kernel_->changed.notify(sc_core::SC_ZERO_TIME); }

void Host::stop() {
    stopping_ = true;
    kernel_->stopped.notify(sc_core::SC_ZERO_TIME);
}

void Host::rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
}

}  // namespace twinbed
