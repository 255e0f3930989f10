#include "models/mcu/bus.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/bytes.h"
#include "models/mcu/costs.h"

namespace twinbed::mcu {
namespace {

constexpr std::uint32_t logger_start = 0x8000'0000;

std::uint64_t value_of(std::span<const std::uint8_t> data) {
    std::array<std::uint8_t, 8> bytes{};
    copy_bytes(data, bytes.data());
    return load_little<8>(bytes.data());
}

/// A further memory, for a map that a ROM and a RAM do not cover.
class ExtraMemory final : public Peripheral {
public:
    using Peripheral::Peripheral;

private:
    Param<std::int64_t> start{this, "start", 0x2000'0000, "Its first address", between<std::int64_t>(0, 0xFFFF'FFFF)};
    Param<Bytes> size{this, "size", 64_KiB, "Its size", between(1_B, 4_GiB)};
    Param<bool> writable{this, "writable", true, "Whether it is RAM"};
    Param<Cycles> wait{this, "wait", 0_cycles, "Wait states of each fetch, load and store",
                       between(0_cycles, Costs::most)};

    Extent extent() const override { return {static_cast<std::uint32_t>(*start), *size}; }
    std::optional<Region> memory() const override {
        return Region{extent(), path(), *writable, static_cast<int>(*wait)};
    }
};

const Models::Add<ExtraMemory> extra_memory_model{"mcu.memory", "A further ROM or RAM on the bus of an MCU"};

}  // namespace

Bus::Bus(Scope* mcu, const Clock& clock, Clint& clint)
    : Port(mcu, "bus", "Takes any number of peripherals"),
      clock_(clock),
      clint_(clint),
      wait_(mcu, "device_wait", 0_cycles, "Wait states of an access to a device", between(0_cycles, Costs::most),
            Origin::source),
      reads_(mcu, "device_reads", "The core's loads from devices"),
      writes_(mcu, "device_writes", "Its stores to them"),
      error_(mcu, "bus-error", "A device was accessed with other than an aligned word of 32 bits"),
      reading_(mcu, "bus.read", 1, "The core loads from a device"),
      writing_(mcu, "bus.write", 1, "It stores to one"),
      address_(mcu, "bus.address", 32, "The address of the last such access"),
      data_(mcu, "bus.data", 32, "Its data") {}

bool Bus::drive(Port& other) {
    const auto* plug = dynamic_cast<Peripheral::Plug*>(&other);
    if (!plug) return false;
    plug->owner.bus_ = this;
    peripherals_.push_back(&plug->owner);
    return true;
}

void Bus::begin(Session session) {
    session_ = std::make_unique<Session>(std::move(session));
    for (Peripheral* peripheral : peripherals_) peripheral->reset();
}

Peripheral* Bus::find(std::uint32_t address) const {
    const auto found =
        std::ranges::find_if(peripherals_, [&](const Peripheral* one) { return one->extent().holds(address, 1); });
    return found == peripherals_.end() ? nullptr : *found;
}

bool Bus::is_logger(std::uint32_t address) const {
    return session_->map.has_logger && address >= logger_start && !is_clint(address) && !find(address);
}

bool Bus::is_steady(std::uint32_t address) const {
    const Peripheral* device = find(address);
    return device && device->is_steady(address - device->extent().start);
}

bool Bus::is_busy() const { return std::ranges::any_of(peripherals_, &Peripheral::is_busy); }
bool Bus::may_change() const { return std::ranges::any_of(peripherals_, &Peripheral::may_change); }

std::optional<Cycle> Bus::access(Cycle cycle, bool writes, std::uint32_t address, std::span<std::uint8_t> data) {
    const Cycle arrival = cycle + *wait_ + (writes ? 1 : 0);
    Transfer transfer{writes ? Transfer::Command::write : Transfer::Command::read, address, data, clock_.edge(arrival)};
    Peripheral* device = find(address);
    Initiator* registers = device ? device->registers() : is_clint(address) ? &clint_.bus() : nullptr;
    if (!registers) {
        if (!writes || !is_logger(address)) return std::nullopt;
        log(transfer);
    } else if (address % 4 != 0 || (data.size() != 4 && (device || data.size() != 8))) {
        error_.raise(transfer.time, [&] {
            return fmt::format(
                "An access of {} bytes to {:#x} got a bus error, because the registers there take only whole words. "
                "Use a volatile uint32_t.",
                data.size(), address);
        });
        return std::nullopt;
    } else {
        transfer.address -= device ? device->extent().start : session_->map.clint;
        registers->transport(transfer);
        if (!transfer.ok) return std::nullopt;
    }
    ++(writes ? writes_ : reads_);
    const Cycle wait = *wait_ + clock_.next_cycle(transfer.time) - arrival;
    if (Probe::any_recorded()) show(cycle, cycle + 1 + wait, transfer, address);
    return wait;
}

bool Bus::peek(std::uint32_t address, std::span<std::uint8_t> data) {
    Peripheral* device = find(address);
    if (!device || !device->registers()) return false;
    Transfer transfer{
        .command = Transfer::Command::read, .address = address - device->extent().start, .data = data, .debug = true};
    device->registers()->transport(transfer);
    return transfer.ok;
}

/// As in ETISS, a byte is a letter, and anything wider is dumped.
void Bus::log(const Transfer& transfer) const {
    if (transfer.data.size() == 1) return session_->print(std::string(1, static_cast<char>(transfer.data[0])));
    session_->print(fmt::format("logger: {:#x} <- {:#x}\n", transfer.address, value_of(transfer.data)));
}

void Bus::show(Cycle from, Cycle to, const Transfer& transfer, std::uint32_t address) const {
    (transfer.command == Transfer::Command::write ? writing_ : reading_).pulse(clock_.edge(from), clock_.edge(to));
    address_.set(clock_.edge(from), address);
    data_.set(clock_.edge(from), static_cast<std::uint32_t>(value_of(transfer.data)));
}

}  // namespace twinbed::mcu
