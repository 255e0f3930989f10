#pragma once

#include "models/ethernet/station.h"

namespace twinbed::nic {

/// The memory in which received frames wait for PCIe. Its level is what makes the port send PAUSE frames.
class PortBuffer final : public Block {
public:
    explicit PortBuffer(ethernet::Station* port);

    /// Takes room for a frame. If there is none, it drops the frame and returns false.
    bool admit(Time now, Packet& frame);

    /// Frees the room of the oldest frame.
    void release(Time now);

    std::int64_t discards() const { return *discards_; }

private:
    void renew_pause(Cycle now);
    std::int64_t share(double part) const { return static_cast<std::int64_t>(part * static_cast<double>(*size_)); }

    ethernet::Station& port_;
    Param<Bytes> size_{this,           "port_buffer", 256_KiB, "Size of the port's buffer", between(2_KiB, 1_GiB),
                       Origin::assumed};
    Param<double> threshold_{this,
                             "pause_threshold",
                             0.5,
                             "The part of the buffer from which it asks for a pause, until half of that is free again",
                             between(0.01, 1.0),
                             Origin::assumed};
    Drop discards_{this, "rx_discards_phy", "port-buffer-full", "Frames that did not fit in the port's buffer"};
    Counter passed_{this, "rx_buffer_passed_thres_phy", "Times that the port's buffer rose above 85%"};
    Fifo fifo_{this, "port_buffer", picosecond_clock, {*size_}, "bytes"};
    Ring<std::int64_t> sizes_;
    bool pausing_ = false;
    Timer timer_{this, picosecond_clock, calls<&PortBuffer::renew_pause>};
};

}  // namespace twinbed::nic
