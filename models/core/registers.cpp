#include "models/core/registers.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/bytes.h"

namespace twinbed {

Register::Spec Register::shows(std::function<std::uint64_t(Time)> value, int bits) {
    return {.access = Access::read_only, .bits = bits, .value = std::move(value)};
}

Register::Spec Register::constant(std::uint64_t value) { return {.access = Access::read_only, .reset = value}; }

Register::Register(RegisterBank& bank, std::uint32_t offset, std::string name, std::string doc)
    : Register(bank, offset, std::move(name), std::move(doc), Spec{}) {}

Register::Register(RegisterBank& bank, std::uint32_t offset, std::string name, std::string doc, Spec spec)
    : Declaration(bank.scope_, std::move(name), std::move(doc)),
      offset_(offset),
      spec_(std::move(spec)),
      values_(spec_.count, spec_.reset) {
    if (spec_.stride == 0) spec_.stride = bytes();
    bank.registers_.push_back(this);
}

bool Register::holds(std::uint32_t address) const {
    const std::int64_t within = std::int64_t{address} - offset_;
    return within >= 0 && within < std::int64_t{spec_.count} * spec_.stride && within % spec_.stride < bytes();
}

std::uint32_t Register::read_word(Time now, std::uint32_t address, bool debug) const {
    if (spec_.access == Access::write_only) return 0;
    const std::uint32_t within = address - offset_;
    const std::uint64_t value = spec_.value ? spec_.value(now) : values_[within / spec_.stride];
    if (spec_.after_read && !debug) spec_.after_read();
    return static_cast<std::uint32_t>(value >> (within % spec_.stride * 8));
}

void Register::write_word(Time now, std::uint32_t address, std::uint32_t word) {
    const std::uint32_t within = address - offset_;
    const std::uint32_t shift = within % spec_.stride * 8;
    std::uint64_t& value = values_[within / spec_.stride];
    value = ((value & ~(low_bits(32) << shift)) | std::uint64_t{word} << shift) & low_bits(spec_.bits);
    if (spec_.written) spec_.written(now, value);
    if (spec_.element_written) spec_.element_written(now, within / spec_.stride, value);
}

RegisterBank::RegisterBank(Scope* scope, std::uint32_t window, std::uint32_t decoded)
    : Declaration(scope, "control", "Control registers"),
      scope_(scope),
      window_(window),
      decoded_(decoded == 0 ? window : decoded),
      unmapped_(scope, "unmapped-register", "Software accessed an offset that holds no register"),
      read_only_(scope, "read-only-register", "Software wrote to a register that can only be read"),
      socket_(name(), [this](Transfer& transfer) { serve(transfer); }) {}

void RegisterBank::add(std::uint32_t offset, std::string name, std::string doc, Register::Spec spec) {
    owned_.push_back(std::make_unique<Register>(*this, offset, std::move(name), std::move(doc), std::move(spec)));
}

void RegisterBank::serve(Transfer& transfer) {
    const bool read = transfer.command == Transfer::Command::read;
    if (read) std::ranges::fill(transfer.data, 0);
    transfer.ok = transfer.address % 4 == 0 && transfer.data.size() % 4 == 0 && (read || !transfer.debug);
    // Drivers write a kernel's arguments as one block, gaps included, so only an access that hits nothing is a mistake.
    bool mapped = false;
    for (std::size_t at = 0; transfer.ok && at < transfer.data.size(); at += 4) mapped |= serve_word(transfer, at);
    if (!mapped && !transfer.debug) unmapped_.raise(transfer.time, [&] { return explain_unmapped(transfer); });
}

bool RegisterBank::serve_word(const Transfer& transfer, std::size_t at) {
    if (transfer.address + at >= window_) return false;
    const std::uint32_t address = static_cast<std::uint32_t>(transfer.address + at) % decoded_;
    const auto found = std::ranges::find_if(registers_, [&](const Register* each) { return each->holds(address); });
    if (found == registers_.end()) return false;
    Register& hit = **found;
    std::uint8_t* word = transfer.data.data() + at;
    if (transfer.command == Transfer::Command::read) {
        store_little<4>(word, hit.read_word(transfer.time, address, transfer.debug));
    } else if (hit.spec().access == Register::Access::read_only) {
        read_only_.raise(transfer.time, [&] {
            return fmt::format("A write to {} was ignored, because that register is read-only. Check the offset.",
                               hit.name());
        });
    } else {
        hit.write_word(transfer.time, address, static_cast<std::uint32_t>(load_little<4>(word)));
    }
    return true;
}

std::string RegisterBank::explain_unmapped(const Transfer& transfer) const {
    const auto distance = [&](const Register* each) {
        return std::abs(static_cast<double>(each->offset()) - static_cast<double>(transfer.address));
    };
    const auto nearest = std::ranges::min_element(registers_, {}, distance);
    const std::string hint = nearest == registers_.end() ? ""
                                                         : fmt::format("; the nearest is {} at {:#x}",
                                                                       (*nearest)->name(), (*nearest)->offset());
    return fmt::format(
        "{}, because no register is at offset {:#x}{}. Access whole 32-bit words, and check that the driver is for "
        "this revision of the hardware.",
        transfer.command == Transfer::Command::read ? "A read returned 0" : "A write was ignored", transfer.address,
        hint);
}

}  // namespace twinbed
