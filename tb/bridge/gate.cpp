#include "tb/bridge/gate.h"

#include <utility>

#include <fmt/core.h>

#include "models/core/interrupt.h"

namespace twinbed::bridge {
namespace {

// Time moves in strides that grow from the first of these to the second. Between two, the gate looks at its sockets.
constexpr Time first_stride = 10_us;
constexpr Time longest_stride = 1_ms;
constexpr Time longest_steady_stride = 1_s;  // which fast-forward skips

// Ctrl-C and the peers' deadlines are looked at this often.
constexpr Time longest_wait = 100_ms;

// A sleep is longer than this, so the gate spins instead.
constexpr Time shortest_wait = 50_us;

// A twin that is slower than real time needs many times this to answer.
constexpr Time longest_catch_up = 2_s;

// How far one read of a peer that polls can take the twin.
constexpr Time longest_hurry = 600_s;

}  // namespace

void Bridge::send_out(Time now, std::uint64_t peer, net::Message bytes, std::size_t compared) const {
    Gate::End& end = gate_->ends_[number_];
    gate_->tape_.note_output(end.channel, now, peer, std::span(bytes).first(std::min(compared, bytes.size())));
    if (!end.transport) return;
    gate_->outputs_.push_back({&end, now, peer, std::move(bytes)});
    if (end.identity.carries_frames) return gate_->output_ready_.raise(now);
    gate_->settled_at_ = now + *end.identity.timing.settle;
}

void Gate::add(Bridge& bridge) {
    bridge.gate_ = this;
    bridge.number_ = ends_.size();
    ends_.push_back({bridge, bridge.identity(), tape_.add_channel(bridge.identity().where)});
}

void Gate::prepare(bool for_real) {
    choose_policy();
    if (!for_real || ends_.empty() || tape_.is_replaying()) return;
    net::Reactor& reactor = reactor_.emplace();
    for (End& end : ends_) end.transport = end.bridge.open(reactor);
}

void Gate::choose_policy() {
    const End* stated = nullptr;
    for (const End& end : ends_) {
        const Param<std::string>& policy = end.identity.timing.policy;
        if (*policy == "auto") continue;
        if (stated && *stated->identity.timing.policy != *policy) {
            policy.refuse(fmt::format("{} is {} and {} is {}, but a simulation has one clock; give both one policy",
                                      stated->identity.where, *stated->identity.timing.policy, end.identity.where,
                                      *policy));
        }
        stated = &end;
    }
    paced_ = stated ? *stated->identity.timing.policy == "paced" : carries_frames();
}

void Gate::open() {
    if (ends_.empty() || std::exchange(is_open_, true)) return;
    if (tape_.is_replaying()) return host_.spawn([this] { run_replay(); });
    announce();
    clock_.start(Simulation::now());
    host_.spawn([this] { run_live(); });
}

/// Scripts wait for the line that says "listening on", so it is the last.
void Gate::announce() const {
    for (const End& end : ends_) {
        const bool is_udp = std::string_view(end.identity.kind) == "udp";
        const std::string address = end.transport->address();
        if (&end != &ends_.back()) tell(fmt::format("{}: {}{}", end.identity.where, is_udp ? "UDP on " : "", address));
    }
    tell("listening on " + ends_.back().transport->address());
}

void Gate::run_live() {
    for (host_.let_others_finish(); !host_.stopping(); host_.let_others_finish()) {
        flush();
        if (interrupt_requested()) {
            host_.sleep({});  // the heartbeat of which sees it too
            host_.sleep(longest_stride);
            continue;
        }
        const Time allowed = clock_.allowed();
        look_at_sockets();
        const Time next = Simulation::next_activity();
        paced_ ? move_paced(next, allowed) : move_in_lockstep(next);
    }
}

/// A register access wakes the gate several times, and takes less real time than looking would. Data bridges look at
/// their sockets by themselves, whenever they are asked.
void Gate::look_at_sockets() {
    const net::Wall::time_point now = net::Wall::now();
    if (!is_open_ || !reactor_ || now < next_look_) return;
    next_look_ = now + real(shortest_wait);
    reactor_->poll();
    for (End& end : ends_) {
        if (end.transport) end.transport->keep_deadlines();
    }
}
void Gate::run_replay() {
    while (!host_.stopping()) {
        End* first = nullptr;
        Tape::Cue cue{tape_.end().time + 1_ps, INT64_MAX};
        for (End& end : ends_) {
            const std::optional<Tape::Cue> next = tape_.next_cue(end.channel);
            if (!next || next->place > cue.place) continue;
            first = &end;
            cue = *next;
        }
        host_.sleep(std::max(cue.time - Simulation::now(), Time{}));
        host_.let_others_finish();
        if (!first || host_.stopping()) return;
        first->bridge.handle(tape_.take_input(first->channel));
    }
}

void Gate::move_in_lockstep(Time next) {
    const bool busy = is_busy();
    if (!busy && next <= settled_at_ && Simulation::now() < settled_at_) return step(next, settled_at_);
    for (std::size_t tried = 0; tried < ends_.size(); ++tried) {
        End& end = ends_[turn_++ % ends_.size()];
        if (std::optional<net::Input> input = end.transport->take()) return deliver(end, std::move(*input));
    }
    if (busy && next != Time::never()) return step(next, Time::never());
    if (!report_stall()) reactor_->wait(real(longest_wait));
}

/// `allowed` was read before the sockets were. So whatever had really come by then enters before time moves there, and
/// before a timeout that it would have stopped.
void Gate::move_paced(Time next, Time allowed) {
    const Time now = Simulation::now();
    clock_.measure_lag(now);
    bool admitted = false;
    Time due = Time::never();
    for (End& end : ends_) {
        admitted |= admit_paced(end, next);
        if (end.due > now) due = std::min(due, end.due);
        if (!is_hurrying(end, next)) continue;
        step(next, end.due + longest_hurry);
        return clock_.leap_to(Simulation::now());
    }
    if (admitted) return step(now, std::max(allowed, now));
    if (next < std::min(allowed, due)) return step(next, std::min(allowed, due));
    if (next == Time::never() && report_stall()) return;
    if (const Time gap = std::min(next, due) - allowed; gap > shortest_wait)
        reactor_->wait(real(std::min(gap, longest_wait)));
    pass_idle_time(next, due);
}

void Gate::pass_idle_time(Time next, Time due) {
    const Time now = Simulation::now();
    Time until = std::min({clock_.allowed(), due, next - 1_ps});
    for (End& end : ends_) {
        if (!end.identity.carries_frames) continue;
        // If this process was held up, a frame may have come long ago. It needs time to get where it is awaited.
        end.waiting = end.transport->take();
        if (end.waiting) until = std::min(until, now + Time{(next - now).ps / 2});
    }
    if (until > now) host_.sleep(until - now);
}

bool Gate::admit_paced(End& end, Time next) {
    constexpr int batch = 256;
    const Time now = Simulation::now();
    for (int count = 0; count < batch; ++count) {
        if (!end.waiting) end.waiting = end.transport->take();
        if (!end.waiting) return count > 0;
        const Bridge::Hold hold = end.bridge.hold(*end.waiting);
        if (end.due == Time::never()) end.due = hold == Bridge::Hold::nothing ? now : catch_up_until(end);
        const Time settled = end.due + *end.identity.timing.settle;
        if (now < end.due || is_hurrying(end, next) || (hold == Bridge::Hold::work && next <= settled && now < settled))
            return count > 0;
        deliver(end, std::exchange(end.waiting, std::nullopt).value());
        end.due = Time::never();
        if (!end.identity.carries_frames) break;
        clock_.slip_to(now);
    }
    return true;
}

/// Peers that send frames keep real time, and would be left behind.
bool Gate::is_hurrying(const End& end, Time next) const {
    const Time now = Simulation::now();
    return hurries && end.waiting && end.due <= now && now < end.due + longest_hurry && next < now + longest_stride &&
           agenda.fast_forward.is_steady(now) && end.bridge.hold(*end.waiting) == Bridge::Hold::traffic &&
           !carries_frames() && !has_remote_cards;
}

Time Gate::catch_up_until(const End& end) {
    const Time now = Simulation::now();
    const Time behind = clock_.allowed() - now;
    if (behind <= longest_catch_up) return now + std::max(behind, Time{});
    if (!fell_behind_) {
        fell_behind_ = {"behind-the-clock", end.identity.where, now, 0,
                        fmt::format("The twin was {} behind the wall clock, and made up only {} before it answered. A "
                                    "program that sleeps until work is done must poll instead.",
                                    format_time(behind), format_time(longest_catch_up))};
    }
    ++fell_behind_->count;
    clock_.slip_to(now + longest_catch_up);
    return now + longest_catch_up;
}

void Gate::deliver(End& end, net::Input input) {
    const Time now = Simulation::now();
    input.flag = !has_remote_cards && Simulation::next_activity() == Time::never();
    tape_.note_input(end.channel, now, input);
    stall_reported_ = input.kind == net::Input::Kind::stalled;
    settled_at_ = now + *end.identity.timing.settle;
    stride_ = {};
    agenda.fast_forward.disturb();
    end.bridge.handle(std::move(input));
}

/// A peer that waits for what cannot happen is told so, unless a frame may yet come from outside.
bool Gate::report_stall() {
    if (stall_reported_ || carries_frames()) return false;
    const auto waiting = std::ranges::find_if(ends_, [](const End& end) { return end.bridge.is_busy(); });
    if (waiting != ends_.end()) deliver(*waiting, {net::Input::Kind::stalled});
    return waiting != ends_.end();
}

bool Gate::carries_frames() const {
    return std::ranges::any_of(ends_, [](const End& end) { return end.identity.carries_frames; });
}
bool Gate::is_busy() const {
    return std::ranges::any_of(ends_, [](const End& end) { return end.bridge.is_busy(); });
}

/// Lets time pass until a little after the next activity, or until there is something to send.
void Gate::step(Time next, Time limit) {
    const bool is_steady = agenda.fast_forward.is_steady(Simulation::now());
    stride_ =
        std::clamp(stride_ * (is_steady ? 8 : 2), first_stride, is_steady ? longest_steady_stride : longest_stride);
    host_.doze(std::min(next + stride_, limit), &output_ready_, true);
}

void Gate::flush() {
    if (outputs_.empty()) return;
    for (Output& output : outputs_) output.end->transport->send(output.peer, std::move(output.bytes));
    clock_.slip_to(outputs_.front().time);
    outputs_.clear();
}

void Gate::close(Result& result) {
    flush();
    for (End& end : ends_) {
        const bool has_lag = paced_ && is_open_ && end.transport;
        result.bridges.push_back({end.identity.where, end.identity.kind, policy(),
                                  end.transport ? end.transport->address() : "the recording",
                                  has_lag ? std::optional(clock_.greatest_lag()) : std::nullopt});
        end.transport.reset();
    }
    if (fell_behind_) result.findings.push_back(*fell_behind_);
}

}  // namespace twinbed::bridge
