#include "models/mcu/turn.h"

#include "models/core/bytes.h"

namespace twinbed::mcu {
namespace {

constexpr std::int64_t word_values = std::int64_t{1} << 32;

}  // namespace

Turn::Turn(Hart& hart, AddressSpace& space) : hart_(hart), space_(space), variables_(registers) {
    for (Variable& variable : variables_) variable.before = value_of(variable);
}

std::uint32_t Turn::value_of(const Variable& variable) const {
    const std::size_t index = &variable - variables_.data();
    return index < registers ? hart_.registers[index] : load_little<4>(space_.origin() + variable.address);
}

void Turn::note_store(std::uint32_t address) {
    if (std::ranges::count(words(), address, &Variable::address) > 0) return;
    Variable& word = variables_.emplace_back(Variable{address});
    word.before = value_of(word);
}

void Turn::close() {
    for (Variable& variable : variables_)
        variable.change = static_cast<std::int32_t>(value_of(variable) - variable.before);
    for (const Step& step : steps_) cycles_ += step.cycles;
}

void Turn::skip(std::int64_t turns) const {
    for (std::size_t index = 0; index < variables_.size(); ++index) {
        const Variable& variable = variables_[index];
        const auto value = static_cast<std::uint32_t>(value_of(variable) + turns * variable.change);
        index < registers ? hart_.set_x(static_cast<int>(index), value)
                          : store_little<4>(space_.origin() + variable.address, value);
    }
}

bool Turn::repeats(std::int64_t turns, std::int64_t ticks) {
    turns_ = turns;
    ticks_ = ticks;
    for (Variable& one : variables_) one = {one.address, one.before, one.change, counting(one.change)};
    return std::ranges::all_of(steps_, [&](const Step& step) { return follow(step); }) &&
           std::ranges::all_of(
               variables_, [](const Variable& one) { return !one.is_handed_on || one.drift.each_turn == one.change; });
}

Turn::Drift Turn::read(Variable& variable) {
    variable.is_handed_on |= !variable.is_written;
    return variable.drift;
}

void Turn::write(Variable& variable, const Drift& drift) {
    variable.is_written = true;
    variable.drift = drift;
}

/// Returns false if a later turn may go another way here.
bool Turn::follow(const Step& step) {
    const Op& op = step.op;
    const auto is_its_code = [&](const Variable& word) { return Extent{word.address, 4}.overlaps(op.pc, op.length); };
    if (std::ranges::any_of(words(), is_its_code)) return false;
    const Drift a = read(variables_[op.rs1]);
    const Drift b = read(variables_[op.rs2]);
    if (op.kind == Kind::branch) return keeps_way(step, a, b);
    if ((op.accesses_memory() || op.kind == Kind::jump) && !a.is_none()) return false;
    if (op.kind == Kind::store) {
        write(*std::ranges::find(words(), step.address(), &Variable::address), b);
        return true;
    }
    const Drift result = step.reads_clock()      ? read_clock(step)
                         : op.kind == Kind::load ? load(step)
                                                 : compute(step, a, b);
    write(variables_[op.rd], result);
    return op.rd != reg::sp || result.is_none();  // the stack's gauge would have to see each value
}

Turn::Drift Turn::between(std::int64_t least, std::int64_t most) {
    if (most - least >= word_values) return anywhere();
    return least == most ? Drift{} : Drift{least, most, std::nullopt};
}

Turn::Drift Turn::counting(std::int64_t each_turn) const {
    const auto change = static_cast<std::int32_t>(each_turn);
    const std::int64_t in_all = change * (turns_ - 1);
    return {std::min<std::int64_t>(in_all, 0), std::max<std::int64_t>(in_all, 0), change};
}

Turn::Drift Turn::sum(const Drift& a, const Drift& b, int sign) const {
    if (a.each_turn && b.each_turn) return counting(*a.each_turn + std::int64_t{sign} * *b.each_turn);
    return sign > 0 ? between(a.least + b.least, a.most + b.most) : between(a.least - b.most, a.most - b.least);
}

Turn::Drift Turn::read_clock(const Step& step) const {
    const std::int64_t each_turn = step.clock == Clock::cycles ? cycles_ : std::ssize(steps_);
    const Drift lower = step.clock == Clock::ticks ? between(0, ticks_) : counting(each_turn);
    if (!step.reads_upper_half) return lower;
    return step.lower_half + (step.clock == Clock::ticks ? ticks_ : lower.most) < word_values ? Drift{} : anywhere();
}

Turn::Drift Turn::load(const Step& step) {
    Drift result;
    for (Variable& word : words()) {
        if (!Extent{word.address, 4}.overlaps(step.address(), step.op.access_size())) continue;
        if (word.address == step.address() && step.op.access_size() == 4) return read(word);
        if (!read(word).is_none()) result = anywhere();
    }
    return result;
}

Turn::Drift Turn::compute(const Step& step, const Drift& a, const Drift& b) const {
    if (a.is_none() && b.is_none()) return {};
    constexpr int divu = 5;
    const bool is_quotient = step.op.kind == Kind::divide && step.op.funct3 == divu && step.second != 0;
    if (is_quotient && b.is_none()) return divided(step.first, a, step.second);
    if (step.op.kind != Kind::plain) return anywhere();
    switch (step.op.arithmetic()) {
        case Arithmetic::add: return sum(a, b, 1);
        case Arithmetic::subtract: return sum(a, b, -1);
        case Arithmetic::less: return keeps_order(step, a, b, true) ? Drift{} : anywhere();
        case Arithmetic::below: return keeps_order(step, a, b, false) ? Drift{} : anywhere();
        case Arithmetic::shift_right: return b.is_none() ? divided(step.first, a, 1U << step.second % 32) : anywhere();
        default: return anywhere();
    }
}

Turn::Drift Turn::divided(std::uint32_t value, const Drift& drift, std::uint32_t divisor) {
    if (value + drift.least < 0 || value + drift.most >= word_values) return anywhere();
    return between((value + drift.least) / divisor - value / divisor, (value + drift.most) / divisor - value / divisor);
}

/// Whether the first operand is always less than the second, or never.
bool Turn::keeps_order(const Step& step, const Drift& a, const Drift& b, bool is_signed) {
    const std::uint32_t bias = is_signed ? 1U << 31 : 0;
    const std::int64_t first = step.first ^ bias;
    const std::int64_t second = step.second ^ bias;
    const bool wraps =
        std::min(first + a.least, second + b.least) < 0 || std::max(first + a.most, second + b.most) >= word_values;
    return !wraps && (first + a.most < second + b.least || first + a.least >= second + b.most);
}

bool Turn::keeps_way(const Step& step, const Drift& a, const Drift& b) const {
    if (step.op.funct3 >= 4) return keeps_order(step, a, b, step.op.funct3 < 6);
    const Drift drift = sum(a, b, -1);
    const std::int64_t difference = step.first - step.second;
    return drift.is_none() || (difference + drift.least > 0 && difference + drift.most < word_values);
}

}  // namespace twinbed::mcu
