#include "tb/workloads/simulated_card.h"

#include <array>

#include <fmt/core.h>

#include "models/alveo/card.h"
#include "models/core/agenda.h"
#include "models/host/machine.h"
#include "tb/workloads/host.h"

namespace twinbed {
namespace {

using pcie::Command;

class SimulatedCard final : public Device {
public:
    SimulatedCard(alveo::Card& card, Host& host)
        : card_(card),
          host_(host),
          machine_(host::Machine::above(card.endpoint())),
          route_(machine_.root().route(machine_.root(), card.endpoint())),
          metadata_{card.path(), card.clock().frequency(), card.nominal_clock(), alveo::Card::window_spacing, {}, {}} {
        for (const alveo::Card::Window& window : card.windows()) describe(window);
    }

    const Metadata& metadata() const override { return metadata_; }

    // Models take registers for settings that only hosts change, so the program itself is there when an access arrives.

    void read_registers(std::uint64_t address, std::span<std::uint8_t> data) override {
        travel(route_.there, pcie::request_overhead, {});
        if (host_.stopping()) return card_.peek(address, data);
        machine_.requester().read(now(), card_.bar() + address, data);
        travel(route_.back, pcie::completion_overhead + std::ssize(data), card_.endpoint().completer.latency);
    }

    void write_registers(std::uint64_t address, std::span<const std::uint8_t> data) override {
        travel(route_.there, pcie::request_overhead + std::ssize(data), {});
        if (host_.stopping()) return;
        machine_.requester().write(now(), card_.bar() + address, data);
        host_.note_change();
        host_.sleep(card_.write_time());
    }

    void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) override {
        const std::uint64_t pinned = machine_.allocate(std::ssize(data), host::Machine::Pages::pinned);
        if (transfer({Command::write, pinned, std::ssize(data)}, address)) {
            machine_.memory().read(pinned, data);
        } else {
            card_.hbm().memory().read(address, data);
        }
        machine_.free(pinned);
    }

    void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) override {
        const std::uint64_t pinned = machine_.allocate(std::ssize(data), host::Machine::Pages::pinned);
        machine_.memory().write(pinned, data);
        transfer({Command::read, pinned, std::ssize(data)}, address);
        machine_.free(pinned);
    }

    void wait(Time time) override { host_.sleep(time); }

    std::uint64_t peek(const RegisterRef& reg) override {
        std::array<std::uint8_t, 8> bytes{};
        card_.peek(reg.address, std::span(bytes).first(reg.bytes));
        return extract(reg, bytes.data());
    }

    std::uint64_t allocate(std::int64_t size, int bank) override {
        if (const auto address = card_.hbm().allocate(size, bank)) return *address;
        throw InputError(fmt::format("{} has no room for a buffer of {}; use smaller buffers", card_.path(),
                                     format_quantity(static_cast<double>(size), Unit::size)));
    }

    bool wait_until(const Condition& condition) override {
        const auto explain = [&] { return "The host waits until " + condition.reg.path + " " + condition.text; };
        const auto waiter =
            host_.waiters.insert(host_.waiters.end(), {condition.reg.path, explain, condition.progress});
        const bool met =
            poll(condition, condition.timeout == Time::never() ? Time::never() : now() + condition.timeout);
        host_.waiters.erase(waiter);
        return met;
    }

private:
    static Time now() { return Simulation::now(); }

    void describe(const alveo::Card::Window& window) {
        const std::string kernel = window.bank.place().substr(card_.path().size() + 1);
        metadata_.kernels[kernel] = window.base;
        for (const Register* reg : window.bank.registers()) {
            const Register::Spec& spec = reg->spec();
            const std::uint64_t address = window.base + reg->offset();
            metadata_.registers[kernel + "." + reg->name()] = {address, reg->bytes(), spec.count, spec.stride,
                                                               spec.fields};
            if (spec.wake) wakes_[address] = spec.wake;
        }
    }

    void travel(const std::vector<pcie::Link::Direction*>& way, std::int64_t bytes, Time delay) {
        if (!host_.stopping()) host_.sleep(delay + route_.latency + machine_.requester().carry_word(way, bytes));
    }

    /// Returns false if the run is being ended.
    bool transfer(const pcie::Request& request, std::uint64_t address) {
        if (host_.stopping()) return false;
        pcie::Copier& engine = card_.dma(request.command);
        const std::int64_t number = engine.start(now(), request, address);
        const auto explain = [&] { return "The host waits for a transfer of " + card_.path(); };
        return host_.wait_until(
            {card_.path(), explain}, [&] { return engine.landed() >= number; }, &card_.dma_done());
    }

    /// Sleeps for as long as the register cannot change. That keeps the kernel out of the agenda's way, and lets it
    /// run out of events when the condition can never hold.
    bool poll(const Condition& condition, Time deadline) {
        const auto announced = wakes_.find(condition.reg.address);
        const Wake* wake = announced == wakes_.end() ? nullptr : announced->second;
        while (true) {
            const std::uint64_t value = read(condition.reg);
            if (condition.holds(value)) return true;
            if (host_.stopping() || now() >= deadline) return false;
            // The value may have changed while the read was on its way back, or through the read itself.
            if (peek(condition.reg) == value) {
                const Time next_action = wake ? Time::never() : agenda.next_time();
                host_.doze(std::min(deadline, next_action == Time::never() ? next_action : next_action + 1_ps), wake);
            }
            if (condition.interval > Time{}) host_.sleep(condition.interval);
        }
    }

    alveo::Card& card_;
    Host& host_;
    host::Machine& machine_;
    const pcie::Route& route_;
    Metadata metadata_;
    std::map<std::uint64_t, const Wake*> wakes_;
};

}  // namespace

std::unique_ptr<Device> attach_card(Model& model, Host& host) {
    auto* card = dynamic_cast<alveo::Card*>(&model);
    if (!card) return nullptr;
    return std::make_unique<SimulatedCard>(*card, host);
}

}  // namespace twinbed
