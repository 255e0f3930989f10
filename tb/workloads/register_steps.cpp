#include <fmt/core.h>

#include "models/core/text.h"
#include "models/ethernet/headers.h"
#include "tb/workloads/register_value.h"
#include "tb/workloads/workload.h"

namespace twinbed {

std::uint64_t parse_register_value(const std::string& text, const RegisterRef& reg) {
    std::uint64_t value = 0;
    if (const auto ip = ethernet::parse_ip(text)) {
        value = *ip;
    } else if (const auto mac = ethernet::parse_mac(text)) {
        value = *mac;
    } else {
        value = parse_unsigned(text);
    }
    if (value > low_bits(reg.bits)) {
        throw InputError(
            fmt::format("'{}' does not fit in the {} bits of {}; write a smaller value", text, reg.bits, reg.path));
    }
    return value;
}

namespace {

class RegisterStep : public Workload {
public:
    using Workload::Workload;

protected:
    Param<std::string> path{this, "register", "", "The register or field, such as w0.cmac_1.stat_rx_status"};
    Device* device = nullptr;
    RegisterRef reg;

    void find_register() {
        std::tie(device, reg) = path.blamed_for([&] { return lab->find_register(*path); });
    }

    std::optional<std::uint64_t> value_of(const Param<std::string>& text) const {
        if (text->empty()) return std::nullopt;
        return text.blamed_for([&] { return parse_register_value(*text, reg); });
    }
};

class Read final : public RegisterStep {
public:
    explicit Read(const Context& context) : RegisterStep(context) { metric.replaceable = true; }

private:
    Param<std::string> as{this, "as", "", "The name of the metric; by default the register's"};
    Param<std::string> expect{this, "expect", "", "The run fails if the value is another"};
    Metric metric{this, as->empty() ? *path : *as, Unit::count, "The value read"};
    std::optional<std::uint64_t> expected;

    void prepare() override {
        find_register();
        expected = value_of(expect);
    }

    void run() override {
        const std::uint64_t value = device->read(reg);
        metric.set(value);
        if (!expected || value == *expected || lab->stopping()) return;
        lab->fail("unexpected-value", reg.path,
                  fmt::format("A read gave {0} ({0:#x}), but the step expects {1}. Check the steps before it.", value,
                              *expect));
    }
};

class Poll final : public RegisterStep {
public:
    using RegisterStep::RegisterStep;

private:
    Param<std::string> until{this, "until", "", "The value to wait for"};
    Param<std::string> at_least{this, "at_least", "", "Instead of until: the least value to wait for"};
    Param<std::string> mask{this, "mask", "", "The bits to look at; by default all"};
    Param<Time> every{this, "every", 0_s, "A pause between reads", between(0_s, 86'400_s)};
    Param<Time> timeout{this, "timeout", 0_s, "The run fails after this long; 0 for never", between(0_s, 86'400_s)};
    Device::Condition condition;

    void prepare() override {
        find_register();
        const bool exactly = !until->empty();
        if (exactly == !at_least->empty()) throw InputError("a poll needs one of 'until' and 'at_least'");
        const Param<std::string>& wanted = exactly ? until : at_least;
        condition = {reg,
                     value_of(wanted).value_or(0),
                     value_of(mask).value_or(UINT64_MAX),
                     !exactly,
                     (exactly ? "is " : "is at least ") + *wanted,
                     *timeout == Time{} ? Time::never() : *timeout,
                     *every};
    }

    void run() override {
        if (device->wait_until(condition) || lab->stopping()) return;
        lab->fail(
            "poll-timeout", reg.path,
            fmt::format(
                "A poll waited {} until the register {}, but it is {}. Raise the timeout, or see the other findings.",
                format_time(*timeout), condition.text, device->peek(reg)));
    }
};

class Wait final : public Workload {
public:
    using Workload::Workload;

private:
    Param<Time> time{this, "time", 0_s, "How long", between(0_s, 86'400_s)};

    void run() override { lab->wait(*time); }
};

const Workloads::Add<Read> read_step{"read", "Reads a register into a metric"};
const Workloads::Add<Poll> poll_step{"poll", "Reads a register until it has a value"};
const Workloads::Add<Wait> wait_step{"wait", "Lets simulated time pass"};

}  // namespace
}  // namespace twinbed
