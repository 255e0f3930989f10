#include "models/serial/line.h"

#include <fmt/core.h>

namespace twinbed::serial {

LineEnd::LineEnd(Scope* device) : Block(device) {
    shares_state();
    bank_.add(data_offset, "DATA", "A write sends a byte, and a read takes the oldest that has come",
              {.bits = 8,
               .value = [this](Time) { return received_.empty() ? 0 : received_.front(); },
               .after_read =
                   [this] {
                       if (!received_.empty()) received_.pop();
                   },
               .written = [this](Time now, std::uint64_t value) { send(now, static_cast<std::uint8_t>(value)); }});
    const auto add_level = [this](std::uint32_t offset, const char* name, const char* doc, auto level) {
        Register::Spec spec = Register::shows(level);
        spec.wake = &changed_;
        bank_.add(offset, name, doc, spec);
    };
    add_level(0x4, "LEVEL", "Bytes that can be read", [this](Time) { return received_.size(); });
    add_level(0x8, "ROOM", "Bytes that can be written", [this](Time) { return *depth_ - sending_.size(); });
}

bool LineEnd::Plug::drive(Port& other) {
    auto* plug = dynamic_cast<Plug*>(&other);
    if (!plug) return false;
    end_.other_ = &plug->end_;
    plug->end_.other_ = &end_;
    return true;
}

void LineEnd::send(Time now, std::uint8_t value) {
    if (std::ssize(sending_) == *depth_)
        return overflow_.raise(now,
                               [] { return "A byte was lost, because ROOM was 0. Read ROOM before writing DATA."; });
    const Serializer::Slot slot = wire_.reserve(now, 1);
    wire_load_.use(slot.start, slot.end, true);
    ++sent_;
    sending_.push() = {slot.end, value};
    timer_.set(sending_.front().arrives.ps);
}

void LineEnd::deliver(Cycle cycle) {
    const Time now{cycle};
    const std::uint8_t value = sending_.take().value;
    if (!sending_.empty()) timer_.set(sending_.front().arrives.ps);
    changed_.raise(now);
    if (std::ssize(other_->received_) == *other_->depth_) {
        return other_->overrun_.raise(now, [&] {
            return fmt::format(
                "Bytes were lost, because they were not read in time. Read sooner, lower {}, or raise {}.",
                baud_.path(), other_->depth_.path());
        });
    }
    other_->received_.push() = value;
    other_->changed_.raise(now);
}

}  // namespace twinbed::serial
