#include "tb/workloads/simulated_card.h"

#include <fmt/core.h>

#include "models/alveo/card.h"
#include "tb/workloads/pcie_device.h"

namespace twinbed {
namespace {

class SimulatedCard final : public PcieDevice {
public:
    SimulatedCard(alveo::Card& card, Host& host)
        : PcieDevice(card.endpoint(), card.bar(), card.write_time(), host,
                     {card.path(),
                      card.clock().frequency(),
                      card.nominal_clock(),
                      alveo::Card::window_spacing,
                      {},
                      {},
                      "",
                      alveo::by_revision<const char*>(card.revision(), "2021", "2025")}),
          card_(card) {
        for (const alveo::Card::Window& window : card.windows())
            describe(window.bank.place().substr(card.path().size() + 1), window.base, window.bank);
    }

    void read_buffer(std::uint64_t address, std::span<std::uint8_t> data) override {
        const std::uint64_t pinned = machine().allocate(std::ssize(data), host::Machine::Pages::pinned);
        if (transfer({pcie::Command::write, pinned, std::ssize(data)}, address)) {
            machine().memory().read(pinned, data);
        } else {
            card_.hbm().memory().read(address, data);
        }
        machine().free(pinned);
    }

    void write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) override {
        const std::uint64_t pinned = machine().allocate(std::ssize(data), host::Machine::Pages::pinned);
        machine().memory().write(pinned, data);
        transfer({pcie::Command::read, pinned, std::ssize(data)}, address);
        machine().free(pinned);
    }

    std::uint64_t allocate(std::int64_t size, int bank) override {
        if (const auto address = card_.hbm().allocate(size, bank)) return *address;
        throw InputError(fmt::format("{} has no room for a buffer of {}; use smaller buffers", card_.path(),
                                     format_quantity(static_cast<double>(size), Unit::size)));
    }

    void free(std::uint64_t address) override { card_.hbm().free(address); }

private:
    /// Returns false if the run is being ended.
    bool transfer(const pcie::Request& request, std::uint64_t address) {
        if (host().stopping()) return false;
        pcie::Copier& engine = card_.dma(request.command);
        const std::int64_t number = engine.start(Simulation::now(), request, address);
        const auto explain = [&] { return "The host waits for a transfer of " + card_.path(); };
        return host().wait_until(
            {card_.path(), explain}, [&] { return engine.landed() >= number; }, &card_.dma_done());
    }

    alveo::Card& card_;
};

}  // namespace

std::unique_ptr<Device> attach_card(Model& model, Host& host) {
    auto* card = dynamic_cast<alveo::Card*>(&model);
    if (!card) return nullptr;
    return std::make_unique<SimulatedCard>(*card, host);
}

}  // namespace twinbed
