#include "tb/workloads/bar_device.h"

#include <fmt/core.h>

#include "models/core/simulation.h"
#include "models/pcie/card.h"
#include "models/pcie/tlm_card.h"
#include "tb/workloads/pcie_device.h"

namespace twinbed {
namespace {

class BankDevice final : public PcieDevice {
public:
    BankDevice(pcie::Card& card, Host& host)
        : PcieDevice(card.endpoint(), card.bar(), {}, host, {card.path(), {}, {}, card.bank().window(), {}, {}}) {
        describe(card.bank_name(), 0, card.bank());
    }
};

/// Nobody knows when a foreign target's registers change, or whether they ever will. So every turn of a poll is taken,
/// and the card's patience stands in for the stall.
class TlmDevice final : public PcieDevice {
public:
    TlmDevice(pcie::TlmCard& card, Host& host)
        : PcieDevice(card.endpoint(), 0, {}, host,
                     {card.path(), {}, {}, static_cast<std::uint64_t>(card.window().value), {{"bar", 0}}, {}}),
          card_(card) {}

    bool wait_until(const Condition& condition) override {
        Condition watched = condition;
        watched.goes_on = [&, last = std::uint64_t{}, since = Simulation::now()](std::uint64_t value) mutable {
            if (std::exchange(last, value) != value) since = Simulation::now();
            if (condition.timeout == Time::never() && !condition.holds(value) &&
                Simulation::now() - since > *card_.patience())
                give_up(fmt::format("{} stays {}, while a poll waits until it {}", condition.reg.path, value,
                                    condition.text));
            return !condition.goes_on || condition.goes_on(value);
        };
        return PcieDevice::wait_until(watched);
    }

private:
    using Access = pcie::TlmCard::Access;

    void read_there(std::uint64_t address, std::span<std::uint8_t> data) override {
        last_read_[address] = finish({Transfer::Command::read, address, std::vector<std::uint8_t>(data.size())});
        std::ranges::copy(last_read_[address], data.begin());
    }

    void write_there(std::uint64_t address, std::span<const std::uint8_t> data) override {
        finish({Transfer::Command::write, address, {data.begin(), data.end()}});
    }

    void peek_bytes(std::uint64_t address, std::span<std::uint8_t> data) const override {
        const auto last = last_read_.find(address);
        if (card_.peek(address, data) || last == last_read_.end()) return;
        std::copy_n(last->second.begin(), std::min(last->second.size(), data.size()), data.begin());
    }

    void await_change(const RegisterRef& /*reg*/, Time /*deadline*/) override {}

    /// Returns the access's data.
    std::vector<std::uint8_t> finish(Access wanted) {
        wanted.on_done = [this] { host().note_change(); };
        const auto access = std::make_shared<Access>(std::move(wanted));
        card_.start(access);
        const Host::Waiter waiter{card_.path(), [] { return std::string(); }};
        const Time deadline = Simulation::now() + *card_.patience();
        if (!host().wait_until(
                waiter, [&] { return access->done; }, nullptr, deadline) &&
            !host().stopping())
            give_up(fmt::format("the target of {} does not answer an access at {:#x}", card_.path(), access->address));
        return access->data;
    }

    [[noreturn]] void give_up(const std::string& what) const {
        throw std::runtime_error(fmt::format("{}. If it needs more than {}, raise {}.", what, card_.patience().text(),
                                             card_.patience().path()));
    }

    pcie::TlmCard& card_;
    std::map<std::uint64_t, std::vector<std::uint8_t>> last_read_;  // for a target without transport_dbg
};

}  // namespace

std::unique_ptr<Device> attach_bar(Model& model, Host& host) {
    if (auto* card = dynamic_cast<pcie::Card*>(&model)) return std::make_unique<BankDevice>(*card, host);
    auto* card = dynamic_cast<pcie::TlmCard*>(&model);
    return card ? std::make_unique<TlmDevice>(*card, host) : nullptr;
}

}  // namespace twinbed
