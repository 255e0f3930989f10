#pragma once

#include <deque>
#include <tlm>

#include "models/core/counter.h"
#include "models/core/model.h"
#include "models/pcie/endpoint.h"

namespace twinbed::pcie {

/// A PCIe card whose BAR leads to any TLM-2.0 target of the base protocol. Steps reach it as CARD.bar.OFFSET.
/// The target is called from a thread of its own, so it may call wait().
/// Not modelled: interrupts, DMA by the target, and access by other devices.
class TlmCard : public Model {
public:
    struct Access {
        Transfer::Command command;
        std::uint64_t address;
        std::vector<std::uint8_t> data;
        std::function<void()> on_done{};
        bool done = false;
    };

    TlmCard(const sc_core::sc_module_name& name, Bytes window, const Endpoint::Kind& kind = {.ability = {3, 8}});

    /// The target serves one access after another.
    void start(std::shared_ptr<Access> access);

    /// Reads by transport_dbg. False if the target has none.
    bool peek(std::uint64_t address, std::span<std::uint8_t> data);

    Endpoint& endpoint() { return endpoint_; }
    Bytes window() const { return window_; }
    const Param<Time>& patience() const { return patience_; }

protected:
    /// The constructor calls this once, with the target's socket of any width.
    template <unsigned Width>
    void attach(tlm::tlm_base_target_socket_b<Width>& target) {
        auto socket = std::make_shared<tlm::tlm_initiator_socket<Width>>("bar");
        socket->bind(backward_);
        socket->bind(target);
        target_ = [socket] { return socket->operator->(); };
    }

    void wired() override;
    std::string waiting_for() const override;

private:
    /// A socket must have this, though a target that gets only b_transport has nothing to say to it.
    struct Backward : tlm::tlm_bw_transport_if<> {
        tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                           sc_core::sc_time& /*delay*/) override {
            return tlm::TLM_COMPLETED;
        }
        void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}
    };

    void serve_accesses();
    void serve(Access& access);

    Endpoint endpoint_;
    Param<Time> patience_{
        this, "patience", 100_ms,
        "The run fails if an access takes longer, or a poll with no timeout sees no change for so long",
        between(1_us, 86'400_s)};
    Counter reads_{this, "reads", "Reads that the target has served"};
    Counter writes_{this, "writes", "Writes that the target has served"};
    Finding refused_{this, "access-refused", "The target answered an access with an error"};
    Probe busy_{this, "busy", 1, "The target serves an access"};
    Probe address_{this, "address", 32, "The offset of that access"};
    Probe data_{this, "data", 32, "Its first word"};

    Bytes window_;
    Backward backward_;
    std::function<tlm::tlm_fw_transport_if<>*()> target_;  // which is known only after elaboration
    std::deque<std::shared_ptr<Access>> waiting_;
    sc_core::sc_event arrived_;
};

}  // namespace twinbed::pcie
