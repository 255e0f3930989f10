#pragma once

#include <deque>

#include "models/ethernet/station.h"
#include "tb/bridge/bridge.h"

namespace twinbed::bridge {

/// An Ethernet port of the platform whose traffic comes from real programs.
class DataBridge : public ethernet::Station, public Bridge {
protected:
    DataBridge(const sc_core::sc_module_name& name, const char* kind, const char* ip);

    /// What has come from outside and is not on the wire yet.
    struct Arrival {
        std::uint64_t peer = 0;
        net::Message bytes;
    };

    /// A frame to fill, padded with zeros if it is short.
    Packet make_frame(Time now, std::int64_t size);

    void pass_out(Time now, std::uint64_t peer, std::span<const std::uint8_t> bytes, Packet frame);
    Time next_ready() const override { return arrivals.empty() ? Time::never() : free_at_; }

    std::deque<Arrival> arrivals;

private:
    Identity identity() const override { return {path(), kind_, timing_, true}; }
    void handle(net::Input input) override;

    /// What a frame has beyond the bytes of an arrival.
    virtual std::int64_t overhead() const { return 0; }

    const char* kind_;
    Timing timing_{this, 100_ms};
    Param<Time> spacing_{this,
                         "spacing",
                         200_ns,
                         "The least time from one frame to the next, since those that come together have lost theirs",
                         between(0_ns, 1_s),
                         Origin::assumed};
    Source taken_{this, "from_outside", "Frames that it has sent into the platform", Source::Kind::payload};
    Sink passed_{this, "to_outside", "Frames that it has passed out"};
    Counter lost_{this, "lost_outside", "What came, but was too long or found no room"};
    Finding overflow_{this, "bridge-overflow", "More came from outside than the twin could take"};
    Finding too_long_{this, "bridge-oversize", "Something came from outside that is longer than the MTU allows"};
    Finding failed_{this, "bridge-failed", "This computer could not send or receive"};
    Time free_at_;
};

}  // namespace twinbed::bridge
