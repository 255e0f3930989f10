#include "tb/bridge/remote/remote_card.h"

#include <fmt/core.h>

#include "models/core/simulation.h"
#include "models/core/text.h"

namespace twinbed::remote {
namespace {

const Models::Add<Card> remote_model{"remote",
                                     "A real card, or one of another twinbed, in the place of a simulated one"};

}  // namespace

using control::Operation;

RemoteCard::RemoteCard(Card& card, Host& host, bridge::Gate& gate) : host_(host), link_(card, card.path(), gate) {
    const auto differs = [&](const char* what, const std::string& expected, const std::string& found) {
        card.differs.raise({}, [&] {
            return fmt::format(
                "The scenario expects the {0} {1}, but the card at {2} has {3}, and that is what counts. Set the "
                "variable '{0}' here, or where the card is served.",
                what, expected, link_.address(), printable(found));
        });
    };
    const Metadata& known = metadata();
    if (!card.revision->empty() && !known.revision.empty() && *card.revision != known.revision)
        differs("revision", *card.revision, known.revision);
    if (card.clock->value != 0 && *card.clock != known.clock)
        differs("clock", card.clock.text(), format_exactly(known.clock.value, Unit::frequency));
}

void RemoteCard::sleep_until(Time time) { host_.sleep(time - Simulation::now()); }

void RemoteCard::read_registers(std::uint64_t address, std::span<std::uint8_t> data) {
    sleep_until(link_.read(Simulation::now(), host_.stopping() ? Operation::peek : Operation::read, address, data));
}

void RemoteCard::write_registers(std::uint64_t address, std::span<const std::uint8_t> data) {
    if (host_.stopping()) return;
    const Time end = link_.write(Simulation::now(), Operation::write, address, data);
    host_.note_change();
    sleep_until(end);
}

std::uint64_t RemoteCard::peek(const RegisterRef& reg) {
    std::array<std::uint8_t, 8> bytes{};
    link_.read(Simulation::now(), Operation::peek, reg.address, std::span(bytes).first(reg.bytes));
    return extract(reg, bytes.data());
}

void RemoteCard::free(std::uint64_t address) {
    link_.call(Simulation::now(), {.operation = Operation::free, .address = address});
}

void RemoteCard::read_buffer(std::uint64_t address, std::span<std::uint8_t> data) {
    sleep_until(link_.read(Simulation::now(), Operation::read_buffer, address, data));
}

void RemoteCard::write_buffer(std::uint64_t address, std::span<const std::uint8_t> data) {
    if (!host_.stopping()) sleep_until(link_.write(Simulation::now(), Operation::write_buffer, address, data));
}

bool RemoteCard::wait_until(const Condition& condition) {
    std::string stall;
    const auto explain = [&] {
        return fmt::format("The host waits until {} {}. The twin at {} says: {}", condition.reg.path, condition.text,
                           link_.address(), stall.substr(0, stall.rfind('.')));
    };
    const Host::Waiting waiting(host_, {condition.reg.path, explain});
    return poll(condition, stall);
}

/// The card polls by itself, but only until something else is due here.
bool RemoteCard::poll(const Condition& condition, std::string& stall) {
    const Time deadline = condition.deadline(Simulation::now());
    constexpr int polls_per_question = 16;
    for (std::int64_t round = 1;; ++round) {
        const Time now = Simulation::now();
        const Time until = host_.stopping() ? now : std::min(deadline, Simulation::next_activity());
        const control::Answer answer = link_.poll(now, until, condition.reg.address, condition);
        // A card whose clock is coarse must not keep time from moving.
        sleep_until(answer.took > 0 ? end_of(answer) : now + 1_us);
        const bool goes_on = !condition.goes_on || condition.goes_on(answer.value);
        if (answer.status == control::Status::ok) return true;
        if (!goes_on || host_.stopping() || Simulation::now() >= deadline) return false;
        // A twin reports a stall only to a poll without a timeout, which it never gets while something else goes on
        // here.
        std::optional<std::string> found;
        if (answer.status == control::Status::stalled) found = printable(net::text_of(answer.body));
        if (!found && deadline == Time::never() && round % polls_per_question == 0) found = link_.stall();
        // The card may have changed between the poll and the question.
        if (!found || condition.holds(peek(condition.reg))) continue;
        stall = *found;
        host_.doze(deadline, nullptr);
    }
}

}  // namespace twinbed::remote
