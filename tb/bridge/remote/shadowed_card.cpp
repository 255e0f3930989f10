#include "tb/bridge/remote/shadowed_card.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "models/core/bytes.h"
#include "models/core/simulation.h"

namespace twinbed::remote {
namespace {

const Models::Add<Shadow> shadow_model{"shadow", "A real card that is given a simulated one's accesses, and compared"};

std::string in_both_bases(std::uint64_t value) { return fmt::format("{0} ({0:#x})", value); }

}  // namespace

using control::Operation;

ShadowedCard::ShadowedCard(std::unique_ptr<Device> twin, Shadow& shadow, Host& host, bridge::Gate& gate)
    : twin_(std::move(twin)), shadow_(shadow), host_(host), link_(shadow, *shadow.of, gate) {
    check_design();
}

void ShadowedCard::check_design() const {
    const Metadata& card = link_.metadata();
    for (const auto& [kernel, base] : metadata().kernels) {
        if (card.kernels.contains(kernel)) continue;
        shadow_.address.refuse(fmt::format("the card at {} has no kernel {}; give {} the card's design",
                                           link_.address(), kernel, card.name));
    }
    for (const auto& [name, entry] : metadata().registers) {
        const auto same = card.registers.find(name);
        if (same == card.registers.end() || same->second.address == register_on_card(entry.address)) continue;
        shadow_.address.refuse(fmt::format("the card at {} has {} at another offset; give {} the card's revision",
                                           link_.address(), name, card.name));
    }
}

/// The twin goes on without a card that has failed.
void ShadowedCard::on_card(const std::function<void()>& action) {
    if (!failure_.empty()) return;
    try {
        action();
    } catch (const std::runtime_error& error) {
        failure_ =
            fmt::format("{}, at {}. Nothing was compared after that.", error.what(), format_time(Simulation::now()));
        bridge::tell(failure_);
    }
}

std::uint64_t ShadowedCard::register_on_card(std::uint64_t address) const {
    for (const auto& [kernel, base] : metadata().kernels) {
        if (address - base < metadata().kernel_range) return link_.metadata().kernels.at(kernel) + (address - base);
    }
    return address;
}

std::uint64_t ShadowedCard::buffer_on_card(std::uint64_t address) const {
    const auto after = buffers_.upper_bound(address);
    if (after == buffers_.begin()) return address;
    const auto& [start, buffer] = *std::prev(after);
    return address - start < buffer.size ? buffer.on_card + (address - start) : address;
}

/// The bytes of some registers, with the card's addresses in those that point to buffers.
net::Message ShadowedCard::as_on_card(std::uint64_t address, std::span<const std::uint8_t> data) {
    net::Message bytes(data.begin(), data.end());
    for (const auto& [name, entry] : metadata().registers) {
        if (!entry.pointer || entry.address + 8 <= address || entry.address >= address + data.size()) continue;
        const std::uint64_t pointer = buffer_on_card(twin_->peek({name, entry.address, 8, 0, 64}));
        for (const std::uint64_t half : {0, 4}) {
            const std::uint64_t at = entry.address + half - address;
            if (at < bytes.size()) store_little<4>(&bytes[at], pointer >> (8 * half));
        }
    }
    return bytes;
}

void ShadowedCard::differ(const std::string& what, const std::string& twin, const std::string& card) {
    auto found = std::ranges::find(differences_, what, &Difference::what);
    if (found == differences_.end()) found = differences_.insert(found, {what, Simulation::now(), twin, card});
    ++found->count;
    ++shadow_.differences;
    shadow_.differs.raise(Simulation::now(), [&] {
        return fmt::format("For {}, the twin gave {} and the card {}. {}.csv lists every difference.", what, twin, card,
                           shadow_.path());
    });
}

void ShadowedCard::read_registers(std::uint64_t address, std::span<std::uint8_t> data) {
    const Time start = Simulation::now();
    twin_->read_registers(address, data);
    if (host_.stopping()) return;
    on_card([&] {
        net::Message card(data.size());
        link_.read(start, Operation::read, register_on_card(address), card);
        ++shadow_.compared;
        if (std::ranges::equal(card, data)) return;
        const net::Message twin = as_on_card(address, data);
        for (std::size_t at = 0; at < data.size();) {
            RegisterRef reg = register_at(address + at);
            if (at + reg.bytes > data.size()) reg = {reg.path, reg.address};
            const std::uint64_t expected = extract(reg, &twin[at]);
            if (const std::uint64_t found = extract(reg, &card[at]); found != expected)
                differ(reg.path, in_both_bases(expected), in_both_bases(found));
            at += reg.bytes;
        }
    });
}

void ShadowedCard::write_registers(std::uint64_t address, std::span<const std::uint8_t> data) {
    const Time start = Simulation::now();
    twin_->write_registers(address, data);
    if (host_.stopping()) return;
    on_card([&] { link_.write(start, Operation::write, register_on_card(address), as_on_card(address, data)); });
}

std::uint64_t ShadowedCard::allocate(std::int64_t size, int bank) {
    const std::uint64_t address = twin_->allocate(size, bank);
    on_card([&] { buffers_[address] = {static_cast<std::uint64_t>(size), link_.allocate(size, bank)}; });
    return address;
}

void ShadowedCard::free(std::uint64_t address) {
    twin_->free(address);
    on_card([&] { link_.call(Simulation::now(), {.operation = Operation::free, .address = buffer_on_card(address)}); });
    buffers_.erase(address);
}

void ShadowedCard::read_buffer(std::uint64_t address, std::span<std::uint8_t> data) {
    const Time start = Simulation::now();
    twin_->read_buffer(address, data);
    if (host_.stopping()) return;
    on_card([&] {
        net::Message card(data.size());
        link_.read(start, Operation::read_buffer, buffer_on_card(address), card);
        ++shadow_.compared;
        const auto at = static_cast<std::size_t>(std::ranges::mismatch(data, card).in1 - data.begin());
        if (at == data.size()) return;
        const int count =
            std::inner_product(data.begin(), data.end(), card.begin(), 0, std::plus(), std::not_equal_to());
        differ(fmt::format("the buffer at {:#x} of {}", address, metadata().name),
               fmt::format("{:#04x} in byte {}", data[at], at),
               fmt::format("{:#04x}; {} of {} bytes differ", card[at], count, data.size()));
    });
}

void ShadowedCard::write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) {
    const Time start = Simulation::now();
    twin_->write_buffer(address, data);
    if (!host_.stopping()) on_card([&] { link_.write(start, Operation::write_buffer, buffer_on_card(address), data); });
}

/// The card has as long as the twin took, and where the twin's condition came to hold, the timeout more.
bool ShadowedCard::wait_until(const Condition& condition) {
    Time start = Simulation::now();
    const Time deadline = condition.deadline(start);
    const bool holds = twin_->wait_until(condition);

    on_card([&] {
        const Time until = std::min(deadline, Simulation::now() + (holds ? *shadow_.timeout : 1_ms));
        control::Answer answer;
        do {
            answer = link_.poll(start, until, register_on_card(condition.reg.address), condition);
            start = std::max(end_of(answer), start + 1_us);
        } while (answer.status == control::Status::timed_out && start < until && !link_.was_interrupted());
        if (link_.was_interrupted()) return;
        ++shadow_.compared;
        if (holds == (answer.status == control::Status::ok)) return;
        differ(fmt::format("the wait until {} {}", condition.reg.path, condition.text),
               in_both_bases(twin_->peek(condition.reg)), in_both_bases(answer.value));
    });
    return holds;
}

}  // namespace twinbed::remote
