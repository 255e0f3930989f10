#pragma once

#include "models/alveo/cmac/statistics.h"
#include "models/core/frame_port.h"
#include "models/ethernet/jack.h"

// The two directions of the CMAC kernel. The spread of a round trip arises here: a frame waits for an edge of the
// CMAC's clock, for the start of a PCS word and for any alignment marker, and then for two more clock edges.

namespace twinbed::alveo {

/// What the two directions share. Only hosts and faults change it.
struct CmacSettings : Scope {
    explicit CmacSettings(Kernel* cmac) : Scope(cmac) {}

    /// A clock that is derived from the transceivers' reference, with a phase of its own.
    Clock derive_clock(const char* name, double hertz) const;

    Param<Frequency> frequency{
        this,          "clock", Frequency{322'265'625}, "The CMAC's own TX and RX clocks", between(1_MHz, 2000_MHz),
        Origin::source};
    Param<double> tolerance{this,
                            "reference_tolerance",
                            20e-6,
                            "Most that the transceivers' reference is off; it makes clock phases drift",
                            between(0.0, 1e-3),
                            Origin::assumed};
    Param<Cycles> crossing{
        this,           "crossing_stages", 3_cycles, "Flip-flops in each clock crossing", between(0_cycles, 100_cycles),
        Origin::assumed};

    bool tx_enabled = true;
    bool rx_enabled = true;
    bool loopback = false;
    bool fec = false;
    bool has_cable = false;
    Time first_beat_time;  ///< on the wire
};

/// From the kernel clock to the wire: padding, the clock crossing, the packet FIFO, the MAC and the PCS.
class CmacTx : public Block {
    Kernel& cmac_;
    const CmacSettings& settings_;
    Param<Bytes> pad_to_{this,
                         "pad_to",
                         cmac_.by_revision(0_B, 60_B),
                         "Shorter frames are padded with zeros to this size",
                         between(0_B, 64_B),
                         Origin::source};
    Param<Cycles> pad_latency_{this,
                               "pad_latency",
                               cmac_.by_revision(0_cycles, 4_cycles),
                               "Kernel cycles that revision 2025 adds, here given to its padding stage",
                               between(0_cycles, 1000_cycles),
                               Origin::fitted};
    Param<int> depth_{this,
                      "tx_fifo",
                      512 + 32,
                      "Beats in the packet FIFO and the clock converter before it",
                      between(1, 1 << 20),
                      Origin::source};
    Param<Time> latency_{
        this,           "tx_latency", 120_ns, "Through the packet FIFO, MAC, PCS and transceivers", between(0_ns, 1_ms),
        Origin::assumed};
    Param<Bytes> pcs_word_{
        this,          "pcs_word", 72_B, "On an idle line, a frame starts at a multiple of this", between(1_B, 1_KiB),
        Origin::fitted};
    Param<bool> markers_{this,     "alignment_markers", true, "Whether the PCS pauses for its alignment markers",
                         anything, Origin::datasheet};

    Stage stage_{this, "tx", "Reads the packet FIFO", cmac_.clock, calls<&CmacTx::send>};
    StreamIn in_{stage_, "in", "Frames to send, without the FCS", {*depth_}};
    Drop disabled_{this, "tx-disabled", "Frames offered while the transmitter was off or had no cable"};

    Clock mac_clock_ = settings_.derive_clock("tx", settings_.frequency->value);
    Clock word_clock_;
    Clock marker_clock_;
    Serializer wire_;
    Time marker_time_;
    Time shortened_gap_time_;
    Time longest_crossing_;
    Time next_marker_;
    Time pcs_free_at_;
    Joiner joiner_;

    // For fast-forward. Either the wire has a backlog that no jitter can use up, or the FIFO has room that none can
    // fill.
    Cycle long_wait_ = 0;
    Cycle short_wait_ = 0;
    Cycle last_short_wait_ = 0;
    Cycle last_long_wait_ = 0;
    Time last_full_marker_;  // that delayed a frame by all its length
    Steady steady_{this, [this](Snapshot& snapshot, bool is_active) {
                       if (is_active) cast_roles(snapshot);
                       show(snapshot);
                   }};

    void send(Cycle now, StreamIn& in);
    Time reaches_pcs(Cycle stored) const;
    Time pass_markers(Time start, Time wire_time);
    void cast_roles(Snapshot& snapshot);
    void show(Snapshot& snapshot);
    [[gnu::cold, gnu::noinline]] void discard(Packet frame);

public:
    CmacTx(Kernel* cmac, const CmacSettings& settings, KernelRegisters& registers, std::uint32_t base);
    void set_rate(BitRate rate);

    CmacStatistics statistics;
    FrameOut line{this, "tx", ""};
    FrameOut loop{this, "tx.loop", ""};
};

/// From the wire to the kernel clock. The MAC cannot be paused, so what does not fit in the FIFO is lost.
class CmacRx : public Block {
    Kernel& cmac_;
    const CmacSettings& settings_;
    Param<Time> latency_{this,
                         "rx_latency",
                         189'800_ps,
                         "Through the transceivers, PCS and MAC, for a frame's first beat",
                         between(0_ns, 1_ms),
                         Origin::fitted};
    Param<int> depth_{this, "rx_fifo", 512, "Beats in the asynchronous RX FIFO", between(2, 1 << 20), Origin::source};

    // The reader's own register is the FIFO's last place.
    StreamOut out_{this, "out", "Frames received, without the FCS", cmac_.clock, {*depth_ - 1}};
    Drop overflow_{this, "rx-overflow", "Frames that did not fit in the RX FIFO, or only in part"};
    Drop runt_{this, "runt-frame", "Frames of less than 64 bytes"};
    Drop disabled_{this, "rx-disabled", "Frames that came while the receiver was off"};
    Finding bad_fcs_{this, "bad-fcs", "Damaged frames were passed on"};
    Finding too_long_{this, "frame-too-long", "Frames of more than 9,600 bytes were cut short"};
    Clock mac_clock_ = settings_.derive_clock("rx", settings_.frequency->value);
    // This many kernel cycles before a frame's first beat is in the past, so all reads until then are known.
    Cycle lead_ = 1 + static_cast<Cycle>(std::ceil(cmac_.clock.frequency().value / mac_clock_.frequency().value));

    Steady steady_{this, [this](Snapshot& snapshot, bool) {
                       snapshot.jitters(mac_clock_.span(2) + cmac_.clock.span(2));
                       statistics.show(snapshot);
                   }};

    void receive(Time now, Packet frame);
    [[gnu::cold, gnu::noinline]] void note_damage(Time now, PacketData& frame);
    void forward(Time now, Packet&& frame);
    [[gnu::cold, gnu::noinline]] void overflow(Time now, Cycle cycle, Packet frame, std::int64_t room);

public:
    CmacRx(Kernel* cmac, const CmacSettings& settings, KernelRegisters& registers, std::uint32_t base);

    CmacStatistics statistics;
    FrameIn line{this, "rx", "", calls<&CmacRx::receive>};
    FrameIn loop{this, "rx.loop", "", calls<&CmacRx::receive>};
};

}  // namespace twinbed::alveo
