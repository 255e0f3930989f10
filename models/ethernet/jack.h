#pragma once

#include <functional>

#include "models/core/frame_port.h"
#include "models/core/quantity.h"

namespace twinbed::ethernet {

/// What RS-FEC adds from one MAC to the other: 21.7 ns to encode and 114.8 ns to decode (Xilinx PG203, sub-mode 1).
inline constexpr Time fec_latency = 21'700_ps + 114'800_ps;

enum class Fec { off, rs, as_the_other_end };

/// A device's Ethernet port, into which a link plugs. Only hosts and faults change its state.
class Jack final : public Port {
public:
    /// What the link tells the device.
    struct Line {
        bool up = false;
        BitRate rate = 100_Gbps;
    };

    /// `rx` and `tx` are the device's frame ports. `changed` runs whenever the line may have changed.
    Jack(Scope* scope, std::string name, std::string doc, FrameIn& rx, FrameOut& tx, Fec fec,
         std::function<void()> changed)
        : Port(scope, std::move(name), std::move(doc)), rx_(rx), tx_(tx), fec_(fec), changed_(std::move(changed)) {
        rx.hide();
        tx.hide();
    }

    const Line& line() const { return line_; }

    /// A transceiver that is not `active` sends no signal.
    void configure(bool active, Fec fec) {
        active_ = active;
        fec_ = fec;
        if (negotiate_) negotiate_();
    }

    std::string_view kind() const override { return "Ethernet port"; }
    bool may_stay_open() const override { return true; }

private:
    friend class Link;

    FrameIn& rx_;
    FrameOut& tx_;
    bool active_ = true;
    Fec fec_;
    Line line_;
    std::function<void()> changed_;
    std::function<void()> negotiate_;
};

}  // namespace twinbed::ethernet
