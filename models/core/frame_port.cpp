#include "models/core/frame_port.h"

#include "models/core/simulation.h"

namespace twinbed {

FrameIn::FrameIn(Handler<Time, Packet> accept, std::string name, std::string doc)
    : Port(accept.block(), std::move(name), std::move(doc)),
      Task(accept.block(), picosecond_clock),
      accept_(accept),
      target_(
          accept.block(), this->name(), [](Time) { return true; },
          [this](Time time, Packet frame) { receive(time, frame); }) {
    add_input();
}

void FrameIn::receive(Time time, Packet& frame) {
    // A frame cannot overtake another on its wire, even if the wire's delay has just been shortened.
    latest_ = std::max(latest_, time + delay_ + (whole_frame_ ? frame->wire_time : Time{}));
    frame->taken = frame->arrived;  // the delay is work, not waiting
    Entry& entry = inbox_.push();
    entry.time = latest_;
    entry.frame = std::move(frame);
    if (inbox_.size() == 1 && !running()) hand_over(latest_.ps, [this](Cycle cycle, Time at) { run(cycle, at); });
}

void FrameIn::run(Cycle cycle, Time time) {
    keep_acting(cycle, time, [this](Cycle now) {
        Packet frame = std::move(inbox_.front().frame);
        inbox_.pop();
        accept_(Time{now}, std::move(frame));
        return inbox_.empty() ? no_cycle : inbox_.front().time.ps;
    });
}

bool FrameOut::drive(Port& other) {
    auto* input = dynamic_cast<FrameIn*>(&other);
    if (!input) return false;
    socket().bind(input->socket());
    if (!simulation().exact) direct_ = input;
    return true;
}

}  // namespace twinbed
