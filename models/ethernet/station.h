#pragma once

#include "models/core/model.h"
#include "models/core/stream.h"
#include "models/ethernet/headers.h"
#include "models/ethernet/jack.h"

namespace twinbed::ethernet {

/// A device at the end of a cable. This is its MAC, which checks frames and sends and heeds PAUSE, and the part of an
/// IP stack that answers ARP and ping. Its counters have the names that ethtool gives them.
class Station : public Model {
public:
    MacAddress mac() const { return mac_; }
    IpAddress ip() const { return ip_; }
    BitRate line_rate() const { return jack_.line().rate; }

    /// The longest frame that the MTU allows, with a VLAN tag and without the FCS.
    std::int64_t longest_frame() const { return *mtu_ + frame::header_size + frame::tag_size; }
    const Parameter& mtu() const { return mtu_; }

    /// Frames that were damaged or of a wrong size, and all that have come.
    std::int64_t frames_rejected() const { return *bad_crc_ + *undersize_ + *oversize_; }
    std::int64_t frames_seen() const { return *rx_packets_ + frames_rejected(); }

    bool uses_pause() const { return *pause_; }

    /// Asks the other end to stop for as long as a PAUSE frame can, which this returns, or to go on.
    Time send_pause(Time now, bool stop);

    /// Call this when next_ready() has become earlier.
    void plan_sending(Time now);

    /// The address that a station has by default.
    static MacAddress mac_for(IpAddress ip) { return 0x0200'0000'0000 | ip; }

protected:
    struct Defaults {
        const char* ip;
        Bytes mtu;
        Time latency;
    };

    Station(const sc_core::sc_module_name& name, const Defaults& defaults);

    /// Gets each good frame that is no PAUSE and needs no answer.
    virtual void accept(Time now, Packet frame) = 0;

    /// From when the device has a frame to send, and that frame. It is at least 60 bytes long.
    virtual Time next_ready() const = 0;
    virtual Packet take_next(Time now) = 0;

    Time wire_time_for(std::int64_t bytes) const { return wire_.time_for(bytes); }
    void finish(Time now) override;

private:
    struct Answer {
        Time ready;
        Packet frame;
    };

    void line_changed();
    void receive(Time now, Packet frame);
    [[gnu::cold]] void reject(Time now, Packet frame);
    [[gnu::cold]] void heed_pause(Time now, Packet frame);
    [[gnu::cold]] void answer(Time now, Packet request);
    void transmit(Cycle cycle);
    Packet choose_frame(Time now);
    Packet make_pause(Time now, int quanta);
    Time pause_time(std::int64_t quanta) const { return wire_.time_for(quanta * pause::quantum_bytes); }

    Param<std::string> ip_text_;
    Param<std::string> mac_text_{this, "mac", "", "Its MAC address; by default 02:00 and then its IP address"};
    Param<Bytes> mtu_;
    Param<bool> pause_{this, "pause", true, "Whether it sends and heeds PAUSE frames"};
    Param<bool> announces_{this, "announce", false,
                           "Whether it sends a gratuitous ARP as its link comes up, so that switches know where it is"};
    Param<Time> latency_;
    Param<Time> answer_latency_{
        this,           "answer_latency", 10_us, "From an ARP request or a ping to its answer", between(0_ns, 1_s),
        Origin::assumed};

    Counter rx_packets_{this, "rx_packets_phy", "Good frames received"};
    Counter rx_bytes_{this, "rx_bytes_phy", "Their bytes, with the FCS"};
    Counter tx_packets_{this, "tx_packets_phy", "Frames sent"};
    Counter tx_bytes_{this, "tx_bytes_phy", "Their bytes, with the FCS"};
    Drop bad_crc_{this, "rx_crc_errors_phy", "bad-fcs", "Frames with a bad FCS"};
    Drop undersize_{this, "rx_undersize_pkts_phy", "undersize-frame", "Frames of less than 64 bytes"};
    Drop oversize_{this, "rx_oversize_pkts_phy", "oversize-frame", "Frames longer than the MTU allows"};
    Drop no_cable_{this, "no-cable", "Frames sent while no cable was plugged in"};
    Drop unanswered_{this, "answer-backlog", "ARP requests and pings that found too many answers waiting"};
    Sink rx_pauses_{this, "rx_pause_ctrl_phy", "PAUSE frames received"};
    Source tx_pauses_{this, "tx_pause_ctrl_phy", "PAUSE frames sent"};
    Counter pause_duration_{this, "tx_global_pause_duration", "Microseconds for which it asked the other end to pause"};
    Sink asked_{this, "rx_answered", "ARP requests and pings for its address"};
    Source answered_{this, "tx_answers", "Answers to them, and its announcement"};
    Probe paused_probe_{this, "paused", 1, "It has been asked to pause"};

    FrameIn rx_{this, "rx", "", calls<&Station::receive>};
    FrameOut tx_{this, "tx", ""};
    Jack jack_{this, "port", "Its Ethernet port", rx_, tx_, Fec::as_the_other_end, [this] { line_changed(); }};
    Timer timer_{this, picosecond_clock, calls<&Station::transmit>};

    IpAddress ip_;
    MacAddress mac_;
    Serializer wire_{line_rate()};
    Ring<Answer> answers_;
    std::optional<int> pause_to_send_;  // in quanta
    Time paused_until_;
    std::optional<Time> pausing_since_;
    Time time_pausing_;
    bool was_up_ = false;
};

/// Both throw InputError, which blames the parameter.
IpAddress read_ip(const Param<std::string>& text);
MacAddress read_mac(const Param<std::string>& text, MacAddress if_empty);

}  // namespace twinbed::ethernet
