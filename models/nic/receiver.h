#pragma once

#include <deque>

#include "models/nic/port_buffer.h"
#include "models/nic/receive_queue.h"
#include "models/nic/rss.h"

namespace twinbed::nic {

/// The receive path: steering, the port's buffer, and the engine that writes each frame and its completion.
class Receiver final : public Block {
public:
    /// Spreads what it matches over its queues, by RSS.
    struct Rule {
        std::optional<std::uint16_t> udp_port;  ///< without one, it matches all
        std::vector<ReceiveQueue*> queues;
    };

    Receiver(ethernet::Station* port, pcie::Requester& bus);

    /// Only before the run.
    ReceiveQueue& add_queue(const ReceiveQueue::Setup& setup);

    /// Rules for a port go before those for all. Of two that are alike, the later holds.
    void add_rule(Rule rule);

    void accept(Time now, Packet frame);

    bool idle() const { return waiting_.empty() && writing_.empty(); }
    std::int64_t out_of_buffer() const { return *out_of_buffer_; }
    std::int64_t missed() const { return *missed_ + *too_long_; }
    std::int64_t discards() const { return buffer_.discards(); }

    /// For how long frames were held up by the write before them.
    Time time_stalled() const { return stalled_; }

private:
    struct Waiting {
        Packet frame;
        ReceiveQueue* queue = nullptr;
        std::uint32_t hash = 0;
        Time arrived;
    };

    struct Writing {
        Packet frame;
        std::uint64_t address = 0;
        std::uint64_t completion_address = 0;
        Completion completion;
    };

    const Rule* match(const PacketData& frame, const FlowKey& key) const;
    [[gnu::cold]] void blame_backlog(Time now);
    [[gnu::cold]] void miss(Time now, Packet frame);
    void serve(Cycle cycle);
    bool waits_for_buffer(Time now, ReceiveQueue& queue);
    [[gnu::cold]] void drop(Time now, Waiting& head);
    void write(Time now, Waiting& head);
    void end_write(Time now);
    void land(Time now);

    ethernet::Station& port_;
    pcie::Requester& bus_;
    Param<bool> promiscuous_{this, "promiscuous", false, "Whether it takes frames for other MAC addresses"};
    Param<std::string> key_{this,     "rss_key",
                            "mlx5",   "The RSS key: mlx5 (DPDK's default), microsoft, or 80 hexadecimal digits",
                            anything, Origin::source};
    Param<Rate> packet_rate_{this,
                             "packet_rate",
                             {215e6},
                             "The most frames that the receive engine handles",
                             between(Rate{1e3}, Rate{1e10}),
                             Origin::datasheet};
    Param<int> cache_size_{this,
                           "descriptor_cache",
                           512,
                           "Receive descriptors of each queue that it fetches ahead",
                           between(32, 65'536),
                           Origin::assumed};
    Param<Time> delay_drop_{this,
                            "delay_drop",
                            100_ms,
                            "How long a frame waits for a buffer, in a queue that is set to wait",
                            between(0_ns, 10_s),
                            Origin::assumed};

    Counter unicast_{this, "rx_vport_unicast_packets", "Unicast frames that matched a rule"};
    Counter multicast_{this, "rx_vport_multicast_packets", "Multicast frames that matched a rule"};
    Counter broadcast_{this, "rx_vport_broadcast_packets", "Broadcast frames that matched a rule"};
    Drop missed_{this, "rx_steer_missed_packets", "steering-miss", "Frames that matched no rule"};
    Drop out_of_buffer_{this, "rx_out_of_buffer", "out-of-buffer", "Frames whose queue had no buffer"};
    Drop too_long_{this, "rx_wqe_err", "buffer-too-short", "Frames longer than their buffer"};
    Finding overwritten_{this, "ring-overwritten", "A frame replaced one that software had not read"};
    Sink left_to_host_{this, "rx_kernel_packets", "ARP and other group frames that no rule took"};
    Hop buffered_{this, "port_buffer"};
    Hop written_{this, "rx_dma"};
    Sink delivered_{this, "rx_packets", "Frames written to memory"};
    Resource engine_{this, "rx_engine", "The receive engine"};

    Toeplitz hash_{key_.blamed_for([&] { return Toeplitz::parse_key(*key_); })};
    Time packet_time_ = Time::from_seconds(1 / packet_rate_->value);
    PortBuffer buffer_{&port_};
    std::deque<ReceiveQueue> queues_;
    std::vector<Rule> rules_;
    Ring<Waiting> waiting_;
    Ring<Writing> writing_;
    bool link_busy_ = false;
    Time free_at_;
    std::optional<Time> give_up_at_;  // on a buffer for the first frame
    Time write_began_;
    Time stalled_;
    pcie::Channel channel_;
    Timer timer_{this, picosecond_clock, calls<&Receiver::serve>};
};

}  // namespace twinbed::nic
