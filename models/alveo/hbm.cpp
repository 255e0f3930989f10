#include "models/alveo/hbm.h"

#include <fmt/core.h>

namespace twinbed::alveo {
namespace {

constexpr std::uint64_t capacity = Hbm::bank_count * Hbm::bank_size;

}  // namespace

Hbm::Bank::Bank(Scope* scope, std::int64_t number, ByteRate rate)
    : slots(rate), load(scope, fmt::format("hbm{}", number), "An HBM bank") {}

std::deque<Hbm::Bank> Hbm::make_banks() {
    std::deque<Bank> banks;
    for (std::int64_t number = 0; number < bank_count; ++number) banks.emplace_back(this, number, *bandwidth_);
    return banks;
}

Target& Hbm::add_port(const std::string& kernel) {
    return ports_.emplace_back(fmt::format("hbm_port{}", ports_.size()),
                               [this, kernel](Transfer& transfer) { serve(kernel, transfer); });
}

void Hbm::access(Transfer& transfer) {
    transfer.ok = transfer.address < capacity && transfer.data.size() <= capacity - transfer.address;
    if (transfer.command == Transfer::Command::write) {
        if (transfer.ok) memory_.write(transfer.address, transfer.data);
    } else if (transfer.ok) {
        memory_.read(transfer.address, transfer.data);
    } else {
        std::ranges::fill(transfer.data, 0);
    }
}

void Hbm::serve(const std::string& kernel, Transfer& transfer) {
    access(transfer);
    if (transfer.debug) return;
    if (!buffers_.holds(transfer.address, transfer.data.size())) {
        overrun_.raise(transfer.time, [&] {
            return fmt::format(
                "{} {} {} bytes at {:#x}, which are not inside one buffer. Give it a buffer's address, and make the "
                "buffer large enough.",
                kernel, transfer.command == Transfer::Command::read ? "read" : "wrote", transfer.data.size(),
                transfer.address);
        });
    }
    Bank& bank = banks_[transfer.address / bank_size % bank_count];
    const Serializer::Slot slot = bank.slots.reserve(transfer.time, std::ssize(transfer.data));
    bank.load.use(slot.start, slot.end, true);
    transfer.time = slot.end + *latency_;
}

}  // namespace twinbed::alveo
