#pragma once

#include "models/core/simulation.h"
#include "models/ethernet/station.h"

namespace twinbed::ethernet {

/// Frames for a tester to send.
class Traffic {
public:
    struct Frame {
        Time ready;                           ///< it is not sent before this
        std::span<const std::uint8_t> bytes;  ///< valid until the next call; a short frame is padded
    };

    virtual ~Traffic() = default;

    /// Empty after the last.
    virtual std::optional<Frame> next() = 0;

    /// What has been sent of it.
    struct Progress {
        bool done = false;
        std::int64_t frames = 0;
        std::int64_t wire_bytes = 0;  ///< with FCS, preamble and gap
        Time first_start;
        Time last_end;
    };
    Progress sent;
};

/// The ideal other end of a cable, which sends what a step gives it at up to line rate, and takes all that comes.
class Tester final : public Station {
public:
    using Listener = std::function<void(Time, std::span<const std::uint8_t>)>;

    explicit Tester(const sc_core::sc_module_name& name) : Station(name, {"192.0.2.1", 64_KiB, 0_ns}) {}

    /// Several kinds of traffic may be under way at once. They take turns.
    void send(Time now, Traffic& traffic);

    /// `listener` gets each frame that comes.
    void listen(Listener listener) { listeners_.push_back(std::move(listener)); }

    /// Raised when some traffic is done. Listeners may raise it too.
    Wake changed{1_us};

private:
    struct Sending {
        Traffic* traffic;
        Traffic::Frame frame;
    };

    void accept(Time now, Packet frame) override;
    Time next_ready() const override;
    Packet take_next(Time now) override;
    void fetch(Time now, Traffic& traffic);

    Source sent_{this, "sent", "Frames of the steps' traffic", Source::Kind::payload};
    Sink received_{this, "received", "Frames that it took"};
    std::vector<Sending> sending_;
    std::vector<Listener> listeners_;
};

}  // namespace twinbed::ethernet
