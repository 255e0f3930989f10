#pragma once

#include <algorithm>

#include "models/core/agenda.h"
#include "models/core/port.h"
#include "models/core/ring.h"

// Ports without backpressure, such as the two ends of a wire. A frame's time is that of its first bit.

namespace twinbed {

class FrameIn final : public Port, Task {
public:
    /// The handler is `void accept(Time now, Packet frame)`.
    template <class Owner, auto Accept>
    FrameIn(Owner* owner, std::string name, std::string doc, Calls<Accept> /*handler*/)
        : FrameIn(owner, std::move(name), std::move(doc), &run<Owner, Accept>) {}

    /// Calls the handler this long after a frame's first bit, or after its last bit if `whole_frame`.
    void delay_by(Time delay, bool whole_frame = false) {
        delay_ = delay;
        whole_frame_ = whole_frame;
    }

    std::string_view kind() const override { return "frame input"; }
    Target& socket() { return target_.socket(); }

private:
    friend class FrameOut;
    struct Entry {
        Time time;
        Packet frame;
    };

    FrameIn(Block* owner, std::string name, std::string doc, Run run);
    void show_task(Snapshot& snapshot) override;

    void receive(Time time, Packet& frame) {
        // A frame cannot overtake another on its wire, even if the wire's delay has just been shortened.
        latest_ = std::max(latest_, time + delay_ + (whole_frame_ ? frame->wire_time : Time{}));
        Entry& entry = inbox_.push();
        entry.time = latest_;
        entry.frame.fill_from(frame);
        if (!running()) hand_over(latest_.ps);
    }

    template <class Owner, auto Accept>
    [[gnu::flatten]] static void run(Task& task, Cycle cycle, Time time) {
        auto& port = static_cast<FrameIn&>(task);
        port.keep_acting(cycle, time, [&](Cycle now) {
            Packet frame = std::move(port.inbox_.front().frame);
            port.inbox_.pop();
            if (!port.inbox_.empty()) {
                __builtin_prefetch(port.inbox_[0].frame->head());
                port.inbox_[1].frame.prefetch();
            }
            frame->taken = frame->arrived;  // the delay is work, not waiting
            (static_cast<Owner*>(port.block())->*Accept)(Time{now}, std::move(frame));
            return port.inbox_.empty() ? no_cycle : port.inbox_.front().time.ps;
        });
    }

    Ring<Entry> inbox_;
    Time latest_;
    Time delay_;
    bool whole_frame_ = false;
    PacketTarget target_;
};

class FrameOut final : public Port {
public:
    FrameOut(Block* owner, const std::string& name, std::string doc)
        : Port(owner, name, std::move(doc)), hop_(owner, name), initiator_(owner, name) {}

    /// `time` is the handler's own or later.
    void send(Time time, Packet&& frame) {
        if (frame->watched) [[unlikely]]
            hop_.pass(*frame, time);
        if (direct_) [[likely]]
            return direct_->receive(time, frame);
        initiator_.send(time, std::move(frame));
    }

    std::string_view kind() const override { return "frame output"; }
    Initiator& socket() { return initiator_.socket(); }

private:
    bool drive(Port& other) override;

    FrameIn* direct_ = nullptr;  // skips the socket, which stays bound
    Hop hop_;
    PacketInitiator initiator_;
};

}  // namespace twinbed
