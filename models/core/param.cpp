#include "models/core/param.h"

#include <fmt/core.h>

#include "models/core/settings.h"
#include "models/core/text.h"

namespace twinbed {

Parameter::Parameter(Scope* scope, std::string name, std::string doc, Kind kind, Unit unit, Value fallback,
                     Allowed allowed, Origin origin)
    : Declaration(scope, std::move(name), std::move(doc)),
      kind_(kind),
      unit_(unit),
      value_(std::move(fallback)),
      allowed_(std::move(allowed)),
      origin_(origin) {
    if (const Settings::Entry* entry = scope->settings().claim(path())) {
        set_at_ = &entry->where;
        value_ = blamed_for([&] { return parse(entry->text); });
    }
}

Parameter::Value Parameter::parse(const std::string& text) const {
    if (kind_ == Kind::flag) return {.number = parse_flag(text) ? 1.0 : 0.0};
    if (kind_ == Kind::text) {
        if (allowed_.words.empty()) return {.text = text};
        for (const std::string& word : allowed_.words) {
            if (lower_case(word) == lower_case(trim(text))) return {.text = word};
        }
        throw InputError(fmt::format("{} cannot be '{}'; choose from: {}", path(), text, allowed_text()));
    }
    const double number = parse_quantity(text, unit_);
    int exponent = 0;
    if (number < allowed_.least || number > allowed_.most ||
        (allowed_.power_of_two && std::frexp(number, &exponent) != 0.5)) {
        throw InputError(fmt::format("'{}' is out of range; {} takes {}", text, path(), allowed_text()));
    }
    return {.number = number};
}

std::string Parameter::text() const {
    if (kind_ == Kind::flag) return value_.number != 0 ? "on" : "off";
    return kind_ == Kind::text ? value_.text : format_exactly(value_.number, unit_);
}

std::string Parameter::allowed_text() const {
    if (kind_ == Kind::flag) return "on, off";
    if (kind_ == Kind::text || std::isinf(allowed_.least)) return join(allowed_.words, ", ");
    return format_exactly(allowed_.least, unit_) + " to " + format_exactly(allowed_.most, unit_) +
           (allowed_.power_of_two ? " in powers of 2" : "");
}

void Parameter::narrow(Allowed allowed) {
    allowed_ = std::move(allowed);
    blamed_for([&] { parse(text()); });
}

void Parameter::make_live(std::function<void()> changed, std::function<void()> announced) {
    announced_ = std::move(announced);
    live_ = true;
    changed_ = std::move(changed);
}

void Parameter::check_change(const std::string& text) const {
    if (!live_)
        throw InputError(fmt::format("{} cannot change during a run; put it under the top-level 'set'", path()));
    parse(text);
    if (announced_) announced_();
}

void Parameter::change(const std::string& text) {
    value_ = parse(text);
    store();
    if (changed_) changed_();
}

void Parameter::refuse(const std::string& message) const {
    if (set_at_) throw InputError(*set_at_, message);
    throw InputError(message);
}

}  // namespace twinbed
