#include "models/pcie/tlm_card.h"

#include <fmt/core.h>
#include <sysc/kernel/sc_dynamic_processes.h>

#include "models/core/simulation.h"

namespace twinbed::pcie {
namespace {

void describe_access(tlm::tlm_generic_payload& payload, Transfer::Command command, std::uint64_t address,
                     std::span<std::uint8_t> data) {
    payload.set_command(command == Transfer::Command::read ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
    payload.set_address(address);
    payload.set_data_ptr(data.data());
    payload.set_data_length(data.size());
    payload.set_streaming_width(data.size());
}

std::uint32_t first_word(const std::vector<std::uint8_t>& data) {
    std::uint32_t word = 0;
    std::memcpy(&word, data.data(), std::min(data.size(), sizeof word));
    return word;
}

}  // namespace

TlmCard::TlmCard(const sc_core::sc_module_name& name, Bytes window, const Endpoint::Kind& kind)
    : Model(name), endpoint_(this, kind), window_(window) {
    sc_core::sc_spawn([this] { serve_accesses(); }, "serve");
}

void TlmCard::wired() {
    if (!target_) throw InputError(path() + " has no target; call attach() in its model's constructor");
}

std::string TlmCard::waiting_for() const {
    if (waiting_.empty()) return {};
    return fmt::format("waits for its target to answer an access at {:#x}", waiting_.front()->address);
}

void TlmCard::start(std::shared_ptr<Access> access) {
    waiting_.push_back(std::move(access));
    arrived_.notify();
}

bool TlmCard::peek(std::uint64_t address, std::span<std::uint8_t> data) {
    tlm::tlm_generic_payload payload;
    describe_access(payload, Transfer::Command::read, address, data);
    return target_()->transport_dbg(payload) == data.size();
}

void TlmCard::serve_accesses() {
    while (true) {
        while (waiting_.empty()) wait(arrived_);
        Access& access = *waiting_.front();
        serve(access);
        access.done = true;
        if (access.on_done) access.on_done();
        waiting_.pop_front();
    }
}

void TlmCard::serve(Access& access) {
    const bool is_read = access.command == Transfer::Command::read;
    tlm::tlm_generic_payload payload;
    describe_access(payload, access.command, access.address, access.data);
    busy_.set(Simulation::now(), 1);
    address_.set(Simulation::now(), static_cast<std::int64_t>(access.address));
    if (!is_read) data_.set(Simulation::now(), first_word(access.data));
    sc_core::sc_time delay;
    target_()->b_transport(payload, delay);
    wait(delay);
    if (!payload.is_response_ok()) {
        if (is_read) std::ranges::fill(access.data, 0xff);  // as a host sees any read that fails
        refused_.raise(Simulation::now(), [&] {
            return fmt::format("The target answered a {} of {} bytes at {:#x} with {}. Check the offset and the size.",
                               is_read ? "read" : "write", access.data.size(), access.address,
                               payload.get_response_string());
        });
    }
    ++(is_read ? reads_ : writes_);
    data_.set(Simulation::now(), first_word(access.data));
    busy_.set(Simulation::now(), 0);
}

}  // namespace twinbed::pcie
