#pragma once

#include "models/core/agenda.h"
#include "models/core/port.h"
#include "models/core/ring.h"

// Ports without backpressure, such as the two ends of a wire. A frame's time is that of its first bit.

namespace twinbed {

class FrameIn final : public Port, Task {
public:
    template <class Owner>
    FrameIn(Owner* owner, std::string name, std::string doc, void (Owner::*accept)(Time, Packet))
        : FrameIn({owner, accept}, std::move(name), std::move(doc)) {}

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

    FrameIn(Handler<Time, Packet> accept, std::string name, std::string doc);

    void receive(Time time, Packet& frame);
    void run(Cycle cycle, Time time) override;

    Handler<Time, Packet> accept_;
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
        if (frame->timed) [[unlikely]]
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
