#pragma once

#include "models/nic/receiver.h"
#include "models/nic/sender.h"
#include "models/pcie/endpoint.h"

namespace twinbed::nic {

/// A NIC for kernel bypass, after the ConnectX-6 Dx. Its driver creates queues and rules by calling it, where the card
/// would take commands; from then on the two meet only in memory and at the doorbells.
/// Not modelled: interrupts, priorities, segmentation, compressed completions, inline frames, RDMA.
class Nic final : public ethernet::Station {
public:
    explicit Nic(const sc_core::sc_module_name& name);

    pcie::Endpoint& endpoint() { return endpoint_; }
    Receiver& receiver() { return receiver_; }

    /// Only before the run.
    SendQueue& add_send_queue(const Rings& rings) { return sender_.add_queue(rings, bar_); }

private:
    void wired() override;
    void accept(Time now, Packet frame) override { receiver_.accept(now, std::move(frame)); }
    Time next_ready() const override { return sender_.next_ready(); }
    Packet take_next(Time now) override { return sender_.take_next(now); }
    void finish(Time now) override;

    pcie::Endpoint endpoint_{this, {.ability = {4, 16}}};
    Receiver receiver_{this, endpoint_.requester()};
    Sender sender_{this, endpoint_.requester()};
    Counter stalled_writes_{this, "outbound_pci_stalled_wr", "Percent of the run in which frames waited to be written"};
    Counter stalled_reads_{this, "outbound_pci_stalled_rd", "Percent of the run in which frames waited to be read"};
    Target doorbells_{"doorbells", [this](Transfer& transfer) { sender_.ring_doorbell(transfer); }};
    Initiator to_doorbells_{"bar"};
    std::uint64_t bar_ = 0;
};

}  // namespace twinbed::nic
