#include "tb/workloads/pcie_device.h"

#include <array>

#include "models/core/agenda.h"
#include "models/core/simulation.h"

namespace twinbed {

PcieDevice::PcieDevice(pcie::Endpoint& endpoint, std::uint64_t bar, Time write_time, Host& host, Metadata metadata)
    : bar_(bar),
      write_time_(write_time),
      host_(host),
      machine_(host::Machine::above(endpoint)),
      route_(machine_.root().route(machine_.root(), endpoint)),
      metadata_(std::move(metadata)) {
    metadata_.host = machine_.path();
}

void PcieDevice::describe(const std::string& kernel, std::uint64_t base, const RegisterBank& bank) {
    metadata_.kernels[kernel] = base;
    for (const Register* reg : bank.registers()) {
        const Register::Spec& spec = reg->spec();
        const std::uint64_t address = base + reg->offset();
        metadata_.registers[kernel + "." + reg->name()] = {address,     reg->bytes(), spec.count,   spec.stride,
                                                           spec.fields, spec.access,  spec.pointer, reg->doc()};
        if (spec.wake) wakes_[address] = spec.wake;
    }
}

void PcieDevice::refuse_buffers() const {
    throw InputError(
        metadata_.name +
        " holds no buffers; put one on its host, or for an SSD's files use the steps nvme.load and nvme.save");
}
// Models take registers for settings that only hosts change, so the program itself is there when an access arrives.

void PcieDevice::read_registers(std::uint64_t address, std::span<std::uint8_t> data) {
    travel(route_.there, pcie::request_overhead, {});
    if (host_.stopping()) return peek_bytes(address, data);
    read_there(address, data);
    travel(route_.back, pcie::completion_overhead + std::ssize(data), route_.completer->completer.latency);
}

void PcieDevice::write_registers(std::uint64_t address, std::span<const std::uint8_t> data) {
    travel(route_.there, pcie::request_overhead + std::ssize(data), {});
    if (host_.stopping()) return;
    write_there(address, data);
    host_.note_change();
    host_.sleep(write_time_);
}

void PcieDevice::read_there(std::uint64_t address, std::span<std::uint8_t> data) {
    machine_.requester().read(Simulation::now(), bar_ + address, data);
}

void PcieDevice::write_there(std::uint64_t address, std::span<const std::uint8_t> data) {
    machine_.requester().write(Simulation::now(), bar_ + address, data);
}

void PcieDevice::travel(const std::vector<pcie::Link::Direction*>& way, std::int64_t bytes, Time delay) {
    if (!host_.stopping()) host_.sleep(delay + route_.latency + machine_.requester().carry_word(way, bytes));
}

void PcieDevice::peek_bytes(std::uint64_t address, std::span<std::uint8_t> data) const {
    const pcie::Window* window = machine_.root().find(bar_ + address, data.size());
    Transfer transfer{.command = Transfer::Command::read, .address = address, .data = data, .debug = true};
    if (window) window->registers->transport(transfer);
}
std::uint64_t PcieDevice::peek(const RegisterRef& reg) {
    std::array<std::uint8_t, 8> bytes{};
    peek_bytes(reg.address, std::span(bytes).first(reg.bytes));
    return extract(reg, bytes.data());
}

bool PcieDevice::wait_until(const Condition& condition) {
    const auto explain = [&] { return "The host waits until " + condition.reg.path + " " + condition.text; };
    const Host::Waiting waiting(host_, {condition.reg.path, explain, condition.progress});
    return poll(condition, condition.deadline(Simulation::now()));
}

/// Sleeping keeps the kernel out of the agenda's way, and lets it run out of events when the condition can never hold.
void PcieDevice::await_change(const RegisterRef& reg, Time deadline) {
    const auto announced = wakes_.find(reg.address);
    const Wake* wake = announced == wakes_.end() ? nullptr : announced->second;
    const Time next_action = wake ? Time::never() : agenda.next_time();
    host_.doze(std::min(deadline, next_action == Time::never() ? next_action : next_action + 1_ps), wake);
}

bool PcieDevice::poll(const Condition& condition, Time deadline) {
    while (true) {
        const std::uint64_t value = read(condition.reg);
        const bool goes_on = !condition.goes_on || condition.goes_on(value);
        if (condition.holds(value)) return true;
        if (!goes_on || host_.stopping() || Simulation::now() >= deadline) return false;
        // The value may have changed while the read was on its way back, or through the read itself.
        if (peek(condition.reg) == value) await_change(condition.reg, deadline);
        if (condition.interval > Time{}) host_.sleep(condition.interval);
    }
}

}  // namespace twinbed
