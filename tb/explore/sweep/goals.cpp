#include "tb/explore/sweep/goals.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/explore/values.h"

namespace twinbed::explore {
namespace {

/// People write a variable as they would in the scenario.
std::string without_dollars(const std::string& text) { return replace_all(text, "$", ""); }

}  // namespace

Goals::Goals(const Plan& plan, const Outline& outline) : plan_(plan), outline_(outline) {
    for (const std::string& text : plan.question.minimize) add_formula("--minimize", text);
    signs_.resize(formulas_.size(), 1);
    for (const std::string& text : plan.question.maximize) add_formula("--maximize", text);
    signs_.resize(formulas_.size(), -1);
    for (const std::string& text : plan.question.columns) add_formula("--column", text);
    named_.clear();
    add_conditions("--require", plan.question.require, constraints_);
    add_conditions("--while", plan.condition, condition_);
    for (const std::string& name : Words(named_)) add_formula("", name);
}

void Goals::add_formula(const char* option, const std::string& text) {
    const std::string name(trim(without_dollars(text)));
    // A key may be a pattern, which no expression could hold.
    const bool is_key = std::ranges::any_of(plan_.keys(), [&](const Axis* axis) { return axis->key == name; });
    located_at({fmt::format("{} {}", option, text)}, [&] {
        const auto finder = [this](const std::string& part) { return look_up(part); };
        formulas_.push_back({name, is_key ? look_up(name) : parse_expression(name, finder)});
    });
}

void Goals::add_conditions(const char* option, const Words& texts, std::vector<Expectation>& conditions) {
    for (const std::string& text : texts) {
        located_at({fmt::format("{} {}", option, text)}, [&] {
            conditions.emplace_back(without_dollars(text), [this](const std::string& name) { return look_up(name); });
        });
    }
}

Operand Goals::look_up(const std::string& name) {
    const auto value = [this, name]() -> std::optional<double> {
        if (present_->contains(name)) return present_->at(name);
        const bool never_raised = name.starts_with("findings.") && present_->contains("frames.sent");
        return never_raised ? std::optional(0.0) : std::nullopt;
    };
    named_.push_back(name);
    return {value, unit_of(name)};
}

std::optional<Unit> Goals::unit_of(const std::string& name) {
    const auto not_a_number = [&] { return InputError(fmt::format("the values of '{}' are not numbers", name)); };
    for (const Axis* axis : plan_.keys()) {
        if (axis->key != name) continue;
        if (!axis->unit &&
            !std::ranges::all_of(axis->values, [](const auto& one) { return number_in(one).has_value(); }))
            throw not_a_number();
        return axis->unit;
    }
    if (const Outline::Measured* metric = outline_.metric(name)) return metric->unit;
    if (std::ranges::count(outline_.counters, name) > 0) {
        if (!name.starts_with("frames.") && !name.starts_with("findings.")) kept_.insert(name);
        return Unit::count;
    }
    if (const Outline::Setting* setting = outline_.setting(name)) {
        if (!number_in(setting->value)) throw not_a_number();
        kept_.insert(name);
        return setting->unit;
    }
    Words known = outline_.counters;
    for (const Outline::Measured& metric : outline_.metrics) known.push_back(metric.name);
    for (const Outline::Setting& setting : outline_.settings) known.push_back(setting.name);
    throw InputError(fmt::format("there is no metric, counter or setting '{}'; {}", name, suggest(name, known)));
}

std::optional<double> Goals::value(const Formula& formula, const Numbers& numbers) const {
    present_ = &numbers;
    return formula.operand.value();
}

bool Goals::all_hold(const std::vector<Expectation>& conditions, const Numbers& numbers) const {
    present_ = &numbers;
    return std::ranges::all_of(conditions, &Expectation::holds);
}

std::vector<double> Goals::costs(const Numbers& numbers) const {
    std::vector<double> all;
    for (std::size_t objective = 0; objective < signs_.size(); ++objective) {
        const std::optional<double> amount = value(formulas_[objective], numbers);
        if (!amount || std::isnan(*amount)) return {};
        all.push_back(signs_[objective] * *amount);
    }
    return all;
}

void ParetoFront::add(const std::vector<double>& costs) {
    const auto is_as_good = [](const std::vector<double>& a, const std::vector<double>& b) {
        return std::ranges::equal(a, b, std::less_equal());
    };
    if (costs.empty() || std::ranges::any_of(members_, [&](const auto& other) { return is_as_good(other, costs); }))
        return;
    std::erase_if(members_, [&](const auto& other) { return is_as_good(costs, other); });
    members_.insert(costs);
}

}  // namespace twinbed::explore
