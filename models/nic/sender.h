#pragma once

#include <deque>

#include "models/ethernet/station.h"
#include "models/nic/rings.h"
#include "models/pcie/channel.h"

namespace twinbed::nic {

/// The NIC's side of one send ring. Its counts are of descriptors, and each is at most the one before.
struct SendQueue {
    SendQueue(Scope* nic, const std::string& name, const Rings& rings, std::uint64_t doorbell)
        : name(name),
          rings(rings),
          doorbell(doorbell),
          packets(nic, name + "_packets", "Frames sent from this queue"),
          level(nic, name + ".level", 32, "Descriptors that are posted, and not sent") {}

    const std::string name;
    const Rings rings;
    const std::uint64_t doorbell;  ///< the register to which software writes `posted`

    std::int64_t posted = 0;
    std::int64_t requested = 0;
    std::int64_t fetched = 0;
    std::int64_t read = 0;  ///< whose data the NIC has
    std::int64_t sent = 0;
    std::int64_t completions = 0;
    Time last_sent;
    Counter packets;
    Probe level;
};

/// The send path. After a doorbell it reads the descriptors, then each frame, and hands that to the port.
class Sender final : public Block {
public:
    static constexpr std::int64_t doorbells_size = 1_MiB;

    Sender(ethernet::Station* port, pcie::Requester& bus);

    /// Only before the run. `doorbells` is the address of the NIC's BAR.
    SendQueue& add_queue(const Rings& rings, std::uint64_t doorbells);

    /// An access to the BAR.
    void ring_doorbell(Transfer& transfer);

    Time next_ready() const { return ready_.empty() ? Time::never() : Time{}; }
    Packet take_next(Time now);

    /// For how long reads of frames were held up by the one before.
    Time time_stalled() const { return frame_channel_.time_stalled(); }

private:
    struct Fetch {
        SendQueue* queue;
        std::int64_t count;
    };

    struct Job {
        SendQueue* queue = nullptr;
        SendDescriptor descriptor;
        Packet frame;
    };

    void fetch_descriptors(Time now, SendQueue& queue);
    void land_descriptors(Time now);
    SendDescriptor read_descriptor(Time now, SendQueue& queue);
    void read_frames(Time now);
    void land_frame(Time now);
    void complete(Time now, const Job& job);

    ethernet::Station& port_;
    pcie::Requester& bus_;
    Param<Bytes> buffer_size_{
        this, "send_buffer", 64_KiB, "How much it reads ahead of the wire", between(2_KiB, 1_GiB), Origin::assumed};
    Source made_{this, "tx_packets", "Frames read from memory", Source::Kind::payload};
    Counter unicast_{this, "tx_vport_unicast_packets", "Unicast frames sent from a queue"};
    Finding overrun_{this, "send-ring-overrun", "Software replaced a send descriptor before the NIC had read it"};
    Finding invalid_{this, "bad-descriptor", "A send descriptor had an impossible length, or a doorbell no queue"};

    std::deque<SendQueue> queues_;
    Ring<Fetch> fetches_;
    Ring<Job> described_;
    Ring<Job> reading_;
    Ring<Job> ready_;
    std::int64_t buffered_ = 0;
    pcie::Channel descriptor_channel_;
    pcie::Channel frame_channel_;
    pcie::Poster completions_;
};

}  // namespace twinbed::nic
