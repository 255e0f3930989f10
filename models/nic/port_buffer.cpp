#include "models/nic/port_buffer.h"

#include <fmt/core.h>

namespace twinbed::nic {

PortBuffer::PortBuffer(ethernet::Station* port) : Block(port), port_(*port) { shares_state(); }

bool PortBuffer::admit(Time now, Packet& frame) {
    const std::int64_t size = frame->size() + ethernet::frame::fcs_size;
    const std::int64_t level = *size_ - fifo_.room(now.ps);
    if (level + size > *size_) [[unlikely]] {
        discards_(now, std::move(frame), [&] {
            return fmt::format(
                "The port's buffer was full, because frames came faster than the NIC could write them over PCIe. Use a "
                "faster slot or send less{}",
                pausing_ ? ". It had asked for a pause, which the sender did not heed in time."
                         : ". With PAUSE the sender would wait instead.");
        });
        return false;
    }
    fifo_.enter(now.ps, size);
    if (Probe::any_recorded()) [[unlikely]]
        fifo_.record(now.ps, size);
    sizes_.push() = size;
    if (const std::int64_t mark = share(0.85); level <= mark && level + size > mark) ++passed_;
    if (!pausing_ && port_.uses_pause() && level + size >= share(*threshold_)) renew_pause(now.ps);
    return true;
}

void PortBuffer::release(Time now) {
    fifo_.leave(now.ps);
    if (Probe::any_recorded()) [[unlikely]]
        fifo_.record(now.ps, -sizes_.front());
    sizes_.pop();
    if (!pausing_ || *size_ - fifo_.room(now.ps) > share(*threshold_ / 2)) return;
    pausing_ = false;
    timer_.cancel();
    port_.send_pause(now, false);
}

void PortBuffer::renew_pause(Cycle now) {
    pausing_ = true;
    timer_.set(now + port_.send_pause(Time{now}, true).ps / 2);
}

}  // namespace twinbed::nic
