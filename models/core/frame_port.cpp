#include "models/core/frame_port.h"

#include "models/core/simulation.h"
#include "models/core/snapshot.h"

namespace twinbed {

FrameIn::FrameIn(Block* owner, std::string name, std::string doc, Run run)
    : Port(owner, std::move(name), std::move(doc)),
      Task(owner, picosecond_clock, run),
      target_(
          owner, this->name(), [](Time) { return true; }, [this](Time time, Packet frame) { receive(time, frame); }) {
    add_input();
}

void FrameIn::show_task(Snapshot& snapshot) {
    Task::show_task(snapshot);
    snapshot.moves(latest_);
    snapshot.same(static_cast<std::int64_t>(inbox_.size()));
    for (std::uint64_t index = 0; index < inbox_.size(); ++index) {
        snapshot.moves(inbox_[index].time);
        inbox_[index].frame->show(snapshot);
    }
}

bool FrameOut::drive(Port& other) {
    auto* input = dynamic_cast<FrameIn*>(&other);
    if (!input) return false;
    socket().bind(input->socket());
    if (!simulation().exact) direct_ = input;
    return true;
}

}  // namespace twinbed
