#include "tb/workloads/simulated_card.h"

#include <array>

#include <fmt/core.h>

#include "models/alveo/card.h"
#include "models/core/agenda.h"
#include "tb/workloads/host.h"

namespace twinbed {
namespace {

class SimulatedCard final : public sc_core::sc_module, public Device {
public:
    SimulatedCard(const sc_core::sc_module_name& name, alveo::Card& card, Host& host)
        : sc_module(name), card_(card), host_(host), metadata_{card.path(),
                                                               card.clock().frequency(),
                                                               card.nominal_clock(),
                                                               alveo::Card::window_spacing,
                                                               {},
                                                               {}} {
        control_.bind(card.control);
        dma_.bind(card.dma);
        for (const alveo::Card::Window& window : card.windows()) describe(window);
    }

    const Metadata& metadata() const override { return metadata_; }

    void read_registers(std::uint64_t address, std::span<std::uint8_t> data) override {
        read_from(control_, address, data);
    }
    void write_registers(std::uint64_t address, std::span<const std::uint8_t> data) override {
        write_to(control_, address, data);
    }
    void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) override { read_from(dma_, address, data); }
    void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) override {
        write_to(dma_, address, data);
    }
    void wait(Time time) override { host_.sleep(time); }

    std::uint64_t peek(const RegisterRef& reg) override {
        std::array<std::uint8_t, 8> bytes{};
        peek_at(control_, reg.address, std::span(bytes).first(reg.bytes));
        return extract(reg, bytes.data());
    }

    std::uint64_t allocate(std::int64_t size, int bank) override {
        if (const auto address = card_.hbm().allocate(size, bank)) return *address;
        throw InputError(fmt::format("{} has no room for a buffer of {}; use smaller buffers", card_.path(),
                                     format_quantity(static_cast<double>(size), Unit::size)));
    }

    bool wait_until(const Condition& condition) override {
        const auto waiter = host_.waiters.insert(
            host_.waiters.end(), {condition.reg.path, condition.reg.path + " " + condition.text, condition.progress});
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

    static void peek_at(Initiator& bus, std::uint64_t address, std::span<std::uint8_t> data) {
        Transfer transfer{.command = Transfer::Command::read, .address = address, .data = data, .debug = true};
        bus.transport(transfer);
    }

    void read_from(Initiator& bus, std::uint64_t address, std::span<std::uint8_t> data) {
        if (host_.stopping()) return peek_at(bus, address, data);
        host_.sleep(bus.read(now(), address, data) - now());
    }

    void write_to(Initiator& bus, std::uint64_t address, std::span<const std::uint8_t> data) {
        if (host_.stopping()) return;
        const Time done = bus.write(now(), address, data);
        host_.note_change();
        host_.sleep(done - now());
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
    Metadata metadata_;
    std::map<std::uint64_t, const Wake*> wakes_;
    Initiator control_{"control"};
    Initiator dma_{"dma"};
};

}  // namespace

std::unique_ptr<Device> attach_card(Model& model, Host& host) {
    auto* card = dynamic_cast<alveo::Card*>(&model);
    if (!card) return nullptr;
    return std::make_unique<SimulatedCard>(sc_core::sc_gen_unique_name("twinbed:driver"), *card, host);
}

}  // namespace twinbed
