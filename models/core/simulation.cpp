#include "models/core/simulation.h"

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>

#include "models/core/agenda.h"
#include "models/core/kernel_time.h"

#ifdef __SANITIZE_ADDRESS__
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#endif

namespace twinbed {
namespace {

/// On its way back from a thread, SystemC tells ASan that the main stack is empty and at address 0. An exception would
/// then leave poisoned frames behind, which ASan reports as errors.
void tell_asan_of_the_main_stack() {
#ifdef __SANITIZE_ADDRESS__
    static const auto [bottom, size] = [] {
        std::pair<void*, std::size_t> stack;
        pthread_attr_t attributes;
        pthread_getattr_np(pthread_self(), &attributes);
        pthread_attr_getstack(&attributes, &stack.first, &stack.second);
        pthread_attr_destroy(&attributes);
        return stack;
    }();
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, bottom, size);
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
#endif
}

void run_kernel(Time duration, sc_core::sc_starvation_policy policy = sc_core::SC_RUN_TO_TIME) {
    try {
        sc_core::sc_start(to_kernel(duration), policy);
    } catch (...) {  // what a foreign module's thread has thrown
        tell_asan_of_the_main_stack();
        throw;
    }
    tell_asan_of_the_main_stack();
}

}  // namespace

/// The one SC_METHOD through which the kernel runs the agenda.
class Simulation::Driver : public sc_core::sc_module {
public:
    explicit Driver(const sc_core::sc_module_name& name) : sc_module(name) {
        sc_core::sc_spawn_options options;
        options.spawn_method();
        options.set_sensitivity(&resume);
        sc_core::sc_spawn([this] { drain_or_fail(); }, "drain", &options);
        agenda.work_added = [this](Time time) {
            if (sc_core::sc_is_running()) resume.notify(to_kernel(time - Simulation::now()));
        };
    }

    sc_core::sc_event resume;
    Time limit;
    bool paused = false;
    bool frozen = false;
    std::exception_ptr failure;

private:
    void end_of_elaboration() override { agenda.elaborate(simulation().exact); }

    /// The kernel would wrap an exception in a report of its own.
    void drain_or_fail() {
        try {
            drain();
        } catch (const std::exception&) {
            failure = std::current_exception();
            simulation().pause();
        }
    }

    void drain() {
        if (paused || frozen) return;
        const Time now = Simulation::now();
        resume.cancel();  // our own activation must not count as the kernel's next activity
        // With nothing pending the kernel answers with its largest time, which is beyond Time.
        const auto pending = std::min<std::uint64_t>(sc_core::sc_time_to_pending_activity().value(), (limit - now).ps);
        const Time next = agenda.drain(now, now + Time{static_cast<std::int64_t>(pending)});
        // At equal times this yields a delta cycle, so that the hosts go first.
        if (next != Time::never() && now < limit) resume.notify(to_kernel(next - now));
    }
};

Simulation& simulation() {
    static Simulation instance;
    return instance;
}

Simulation::Driver& Simulation::driver() {
    // Never deleted: the kernel refers to it until the process ends.
    if (!driver_) driver_ = new Driver("twinbed:agenda");
    return *driver_;
}

Simulation::End Simulation::run(Time limit) {
    Driver& state = driver();
    state.limit = limit;
    state.paused = false;
    if (sc_core::sc_start_of_simulation_invoked()) state.resume.notify(sc_core::SC_ZERO_TIME);
    if (!state.frozen) run_kernel(limit - now(), sc_core::SC_EXIT_ON_STARVATION);
    if (state.failure) std::rethrow_exception(state.failure);
    if (!state.frozen && !state.paused && (sc_core::sc_pending_activity() || agenda.next_time() != Time::never())) {
        // The kernel also calls it starvation when all that is pending lies beyond the limit.
        if (now() < limit) run_kernel(limit - now());
        return End::time_limit;
    }
    while (state.frozen && sc_core::sc_pending_activity_at_current_time()) run_kernel({});
    return state.paused ? End::paused : End::starved;
}

void Simulation::pause() {
    driver().paused = true;
    sc_core::sc_pause();
}

void Simulation::freeze() { driver().frozen = true; }
bool Simulation::frozen() const { return driver_ && driver_->frozen; }
Time Simulation::now() { return from_kernel(sc_core::sc_time_stamp()); }

Time Simulation::next_activity() {
    if (!sc_core::sc_pending_activity()) return agenda.next_time();
    const Time pending = from_kernel(sc_core::sc_time_to_pending_activity());
    // With only cancelled events left, the kernel answers with its largest time.
    return std::min(agenda.next_time(),
                    pending < Time{} || pending > longest_run * 2 ? Time::never() : now() + pending);
}

Wake::Wake(Time latency)
    : latency_(latency), event_(std::make_unique<sc_core::sc_event>(sc_core::sc_gen_unique_name("twinbed:wake"))) {
    agenda.declare_wake_latency(latency);
}

Wake::~Wake() = default;

void Wake::raise(Time now) {
    agenda.lower_horizon(now + latency_);
    event_->notify(to_kernel(now + latency_ - Simulation::now()));
}

}  // namespace twinbed
