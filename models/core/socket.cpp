#include "models/core/socket.h"

#include "models/core/kernel_time.h"
#include "models/core/simulation.h"
#include "models/core/tlm.h"

namespace twinbed {

/// Ignorable, as the base protocol requires: a target that does not know it uses the payload's data pointer.
struct PacketExtension : tlm::tlm_extension<PacketExtension> {
    Packet* packet = nullptr;

    tlm_extension_base* clone() const override { return new PacketExtension(*this); }
    void copy_from(const tlm_extension_base& other) override {
        packet = static_cast<const PacketExtension&>(other).packet;
    }
};

namespace {

/// No component can have this name, so a socket never collides with one.
std::string socket_name(std::string port) {
    std::ranges::replace(port, '.', ':');
    return port + ":socket";
}

}  // namespace

struct Target::Socket : tlm::tlm_fw_transport_if<> {
    Socket(const std::string& name, std::function<void(Transfer&)> handler)
        : socket(socket_name(name).c_str()), serve(std::move(handler)) {
        socket.bind(*this);
    }

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
        const Time now = Simulation::now();
        delay = to_kernel(handle(payload, now + from_kernel(delay), false) - now);
    }

    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& delay) override {
        b_transport(payload, delay);
        return tlm::TLM_COMPLETED;
    }

    unsigned transport_dbg(tlm::tlm_generic_payload& payload) override {
        handle(payload, Simulation::now(), true);
        return payload.is_response_ok() ? payload.get_data_length() : 0;
    }

    bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }

    Time handle(tlm::tlm_generic_payload& payload, Time start, bool debug) const {
        if (const tlm::tlm_response_status refusal = check(payload, debug); refusal != tlm::TLM_INCOMPLETE_RESPONSE) {
            payload.set_response_status(refusal);
            return start;
        }
        const auto* extension = payload.get_extension<PacketExtension>();
        Transfer transfer{.command = payload.is_read() ? Transfer::Command::read : Transfer::Command::write,
                          .address = payload.get_address(),
                          .data = {payload.get_data_ptr(), payload.get_data_length()},
                          .time = start,
                          .debug = debug,
                          .packet = extension ? extension->packet : nullptr};
        serve(transfer);
        payload.set_response_status(transfer.ok ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return transfer.time;
    }

    static tlm::tlm_response_status check(const tlm::tlm_generic_payload& payload, bool debug) {
        if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) return tlm::TLM_OK_RESPONSE;
        if (debug) return tlm::TLM_INCOMPLETE_RESPONSE;
        if (payload.get_byte_enable_ptr()) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
        if (payload.get_streaming_width() < payload.get_data_length()) return tlm::TLM_BURST_ERROR_RESPONSE;
        return tlm::TLM_INCOMPLETE_RESPONSE;
    }

    TlmTargetSocket socket;
    std::function<void(Transfer&)> serve;
};

struct Initiator::Socket : tlm::tlm_bw_transport_if<>, Pinned {
    explicit Socket(const std::string& name) : socket(socket_name(name).c_str()) {
        socket.bind(*this);
        payload.set_extension(extension);
    }

    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& /*delay*/) override {
        return tlm::TLM_COMPLETED;
    }

    void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {}

    TlmInitiatorSocket socket;
    tlm::tlm_generic_payload payload;
    PacketExtension* extension = new PacketExtension;  // the payload frees it
};

Target::Target(const std::string& name, std::function<void(Transfer&)> serve)
    : socket_(std::make_unique<Socket>(name, std::move(serve))) {}
Target::~Target() = default;

Initiator::Initiator(const std::string& name) : socket_(std::make_unique<Socket>(name)) {}
Initiator::~Initiator() = default;

void Initiator::bind(Target& target) { socket_->socket.bind(target.socket().socket); }

void Initiator::transport(Transfer& transfer) {
    tlm::tlm_generic_payload& payload = socket_->payload;
    payload.set_command(transfer.command == Transfer::Command::read ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
    payload.set_address(transfer.address);
    payload.set_data_ptr(transfer.data.data());
    payload.set_data_length(transfer.data.size());
    payload.set_streaming_width(transfer.data.size());
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    socket_->extension->packet = transfer.packet;
    if (transfer.debug) {
        transfer.ok = socket_->socket->transport_dbg(payload) == transfer.data.size();
        return;
    }
    const Time now = Simulation::now();
    sc_core::sc_time delay = to_kernel(transfer.time - now);
    socket_->socket->b_transport(payload, delay);
    transfer.time = now + from_kernel(delay);
    transfer.ok = payload.is_response_ok();
}

Time Initiator::read(Time now, std::uint64_t address, std::span<std::uint8_t> data) {
    Transfer transfer{.command = Transfer::Command::read, .address = address, .data = data, .time = now};
    transport(transfer);
    return transfer.time;
}

Time Initiator::write(Time now, std::uint64_t address, std::span<const std::uint8_t> data) {
    // The generic payload has no const data pointer; a write leaves the bytes alone.
    Transfer transfer{.address = address, .data = {const_cast<std::uint8_t*>(data.data()), data.size()}, .time = now};
    transport(transfer);
    return transfer.time;
}

TlmInitiatorSocket& tlm_socket(Initiator& initiator) { return initiator.socket().socket; }
TlmTargetSocket& tlm_socket(Target& target) { return target.socket().socket; }

}  // namespace twinbed
