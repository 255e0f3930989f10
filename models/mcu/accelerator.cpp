#include "models/mcu/accelerator.h"

#include <fmt/core.h>

#include "models/core/sparse_memory.h"

namespace twinbed::mcu {
namespace {

template <std::uint32_t Base, bool IsQuantized, bool HasStatus>
class AcceleratorOf final : public Accelerator {
public:
    explicit AcceleratorOf(const sc_core::sc_module_name& name) : Accelerator(name, {Base, IsQuantized, HasStatus}) {}
};

const Models::Add<AcceleratorOf<0x7000'1000, false, false>> vanilla_model{
    "mcu.vanilla", "Vanilla: a convolution of float32, within the store that starts it"};
const Models::Add<AcceleratorOf<0x7000'0000, true, false>> qvanilla_model{
    "mcu.qvanilla", "QVanilla: a convolution of int8, within the store that starts it"};
const Models::Add<AcceleratorOf<0x7000'2000, true, true>> timed_model{
    "mcu.qvanilla_timed", "QVanillaT: a convolution of int8, beside the core"};

constexpr double most_macs = 1e11;  // which take minutes to compute

Cycle cycles_for(std::int64_t amount, double per_cycle) {
    // 0.1 is a little more or less than a tenth, which must not add a cycle.
    constexpr double slack = 1 - 1e-14;
    return per_cycle == 0 ? 0 : static_cast<Cycle>(std::ceil(static_cast<double>(amount) / per_cycle * slack));
}

std::vector<std::uint32_t> less_zero_point(const std::vector<std::int8_t>& values, std::uint32_t zero_point) {
    std::vector<std::uint32_t> words(values.begin(), values.end());
    for (std::uint32_t& word : words) word -= zero_point;
    return words;
}

template <class Value>
std::vector<std::uint8_t> as_bytes(const std::vector<Value>& values) {
    const std::span<const std::uint8_t> bytes = bytes_of(std::span(values));
    return {bytes.begin(), bytes.end()};
}

}  // namespace

Accelerator::Accelerator(const sc_core::sc_module_name& name, Variant which) : Peripheral(name), variant(which) {
    shares_state();
    for (const Param<double>* rate : {&macs_per_cycle_, &bytes_per_cycle_}) {
        if (**rate > 0 && **rate < 1e-3) rate->refuse("write 0, or at least 0.001");
    }
    if (*base_ % 4 != 0) base_.refuse("registers are words; write a multiple of 4");
    add_register("IFMAP", "The address of the input, [IC][IH][IW]");
    add_register("WEIGHTS", "The address of the weights, [OC][IC][KH][KW]");
    if (variant.is_quantized) add_register("BIAS", "The address of the biases, [OC] of int32");
    add_register("RESULT", "The address of the output, [OC][IH][IW] of 32 bits");
    add_register("OC", "Output channels");
    add_register("IW", "The width of input and output");
    add_register("IH", "Their height");
    add_register("IC", "Input channels");
    add_register("KH", "The kernel's height");
    add_register("KW", "Its width");
    if (variant.is_quantized) {
        add_register("I_ZP", "The input's zero point");
        add_register("K_ZP", "That of the weights");
    }
    add_register("CONTROL", "Each write of other than 0 starts a job", [this](Time now, std::uint64_t word) {
        if (word != 0) start(now);
    });
    if (variant.has_status)
        bank_.add(4 * registers_.size(), "STATUS", "1 once the last job is done",
                  Register::shows([this](Time now) { return has_started_ && (!job_ || now >= ends_); }));
    from_bus_.bind(target_);
    to_bank_.bind(bank_.socket());
}

Extent Accelerator::extent() const {
    return {static_cast<std::uint32_t>(*base_), (variant.is_quantized ? 0x34 : 0x28) + (variant.has_status ? 4 : 0)};
}

void Accelerator::add_register(const char* name, const char* doc, std::function<void(Time, std::uint64_t)> written) {
    const auto warn = [this, name](Time now, std::uint64_t /*word*/) {
        if (now >= ends_) return;
        written_while_busy_.raise(now, [&] {
            return fmt::format(
                "{} was written during a job, which keeps the value that it had at CONTROL. If that was meant for this "
                "job, make the driver's stores volatile.",
                name);
        });
    };
    registers_.emplace_back(bank_, 4 * registers_.size(), name, doc,
                            Register::Spec{.written = written ? std::move(written) : warn});
}

std::uint32_t Accelerator::value(std::string_view name) const {
    return **std::ranges::find(registers_, name, &Register::name);
}

void Accelerator::reset() {
    for (Register& one : registers_) one[0] = 0;
    job_.reset();
    timer_.cancel();
    has_started_ = false;
    ends_ = {};
}

void Accelerator::serve(Transfer& transfer) {
    to_bank_.transport(transfer);
    if (!variant.has_status) transfer.time = std::max(transfer.time, ends_);
}

void Accelerator::start(Time now) {
    if (now < ends_)
        return started_while_busy_.raise(
            now, [] { return "CONTROL was written during a job, and was ignored. Wait for STATUS first."; });
    complete(now.ps);  // a store's cycle may have begun before the end of the last job
    const auto dimension = [this](const char* name) { return static_cast<std::int32_t>(value(name)); };
    Job job{{dimension("OC"), dimension("IW"), dimension("IH"), dimension("IC"), dimension("KH"), dimension("KW")},
            value("RESULT")};
    if (const std::string fault = fault_in(job); !fault.empty()) {
        bad_job_.raise(now, [&] {
            return fmt::format(
                "A job was refused, because {}. Write every register before CONTROL, with volatile stores.", fault);
        });
        return bus().fail(fmt::format("started a job that {} refused", path()));
    }
    compute(job);
    has_started_ = true;
    ends_ = bus().clock().edge(plan(bus().clock().next_cycle(now), job));
    job_ = std::move(job);
    // Just before the edge, so that the instruction which begins there sees the result.
    ends_ == now ? complete(now.ps) : timer_.set(ends_.ps - 1);
}

std::string Accelerator::fault_in(const Job& job) const {
    double macs = 1;
    for (const char* name : {"OC", "IW", "IH", "IC", "KH", "KW"}) {
        const auto dimension = static_cast<std::int32_t>(value(name));
        if (dimension < 1) return fmt::format("{} is {}", name, dimension);
        macs *= dimension;
    }
    if (macs > most_macs) return fmt::format("its {:.3g} MACs are more than the limit of {:.0e}", macs, most_macs);
    for (const auto& [name, size] : operands(job.shape)) {
        const bool is_result = name == "RESULT";
        if (const auto gap = bus().space().first_gap(value(name), size, is_result))
            return fmt::format("the {} bytes of {} at {:#x} reach {:#x}, where there is no {}", size, name, value(name),
                               *gap, is_result ? "RAM" : "memory");
    }
    return {};
}

/// Each register that holds an address, with the bytes that lie there. The result comes last.
std::vector<std::pair<std::string_view, std::int64_t>> Accelerator::operands(const Convolution& shape) const {
    if (!variant.is_quantized)
        return {{"IFMAP", 4 * shape.inputs()}, {"WEIGHTS", 4 * shape.weights()}, {"RESULT", 4 * shape.outputs()}};
    return {{"IFMAP", shape.inputs()},
            {"WEIGHTS", shape.weights()},
            {"BIAS", 4 * shape.oc},
            {"RESULT", 4 * shape.outputs()}};
}

template <class Value>
std::vector<Value> Accelerator::fetch(const char* operand, std::int64_t count) const {
    std::vector<Value> values(count);
    bus().space().read(value(operand), bytes_of(std::span(values)));
    return values;
}

void Accelerator::compute(Job& job) const {
    const Convolution& shape = job.shape;
    if (!variant.is_quantized) {
        std::vector<float> output(shape.outputs());
        shape.accumulate(fetch<float>("IFMAP", shape.inputs()), fetch<float>("WEIGHTS", shape.weights()), output);
        // Processors differ in the NaNs that they make.
        std::ranges::replace_if(
            output, [](float sum) { return std::isnan(sum); }, std::numeric_limits<float>::quiet_NaN());
        job.output = as_bytes(output);
        return;
    }
    std::vector<std::uint32_t> output;
    for (const std::uint32_t bias : fetch<std::uint32_t>("BIAS", shape.oc))
        output.insert(output.end(), shape.ih * shape.iw, bias);
    shape.accumulate(less_zero_point(fetch<std::int8_t>("IFMAP", shape.inputs()), value("I_ZP")),
                     less_zero_point(fetch<std::int8_t>("WEIGHTS", shape.weights()), value("K_ZP")), output);
    job.output = as_bytes(output);
}

/// Counts and shows a job, and returns the cycle of its end.
Cycle Accelerator::plan(Cycle start, const Job& job) {
    const Clock& clock = bus().clock();
    std::int64_t bytes = 0;
    for (const auto& operand : operands(job.shape)) bytes += operand.second;
    const auto last = static_cast<Cycle>(longest_run.seconds() * clock.frequency().value);
    const Cycle reads = std::min(start + *start_up_, last);
    const Cycle computes = std::min(reads + cycles_for(bytes - std::ssize(job.output), *bytes_per_cycle_), last);
    const Cycle writes = std::min(computes + cycles_for(job.shape.macs(), *macs_per_cycle_), last);
    const Cycle end = std::min(writes + cycles_for(std::ssize(job.output), *bytes_per_cycle_), last);
    ++jobs_;
    busy_cycles_ += end - start;
    macs_ += job.shape.macs();
    bytes_ += bytes;
    // What takes no time is shown in the cycle before, which for a whole job is that of the store.
    const auto show = [&](const Probe& probe, Cycle from, Cycle to) {
        probe.pulse(clock.edge(std::min(from, to - 1)), clock.edge(to));
    };
    show(busy_, start, end);
    show(reading_, reads, computes);
    show(writing_, writes, end);
    return end;
}

void Accelerator::complete(Cycle /*now*/) {
    timer_.cancel();
    if (const std::optional<Job> job = std::exchange(job_, std::nullopt)) bus().space().write(job->result, job->output);
}

}  // namespace twinbed::mcu
