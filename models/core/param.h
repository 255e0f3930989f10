#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "models/core/error.h"
#include "models/core/quantity.h"
#include "models/core/scope.h"

namespace twinbed {

/// Where a default comes from. `choice` is for what the user decides, such as a packet count.
enum class Origin { choice, source, datasheet, fitted, assumed };

/// The values that a parameter accepts.
struct Allowed {
    double least = -HUGE_VAL;
    double most = HUGE_VAL;
    std::vector<std::string> words{};
    bool power_of_two = false;
};

namespace detail {

/// Maps each type that a parameter can have to a number in a base unit.
template <class T>
struct Number {
    static constexpr Unit unit = std::is_integral_v<T> ? Unit::count : Unit::ratio;
    static double from(T value) { return static_cast<double>(value); }
    static T to(double number) { return static_cast<T>(number); }
};

template <>
struct Number<Time> {
    static constexpr Unit unit = Unit::time;
    static double from(Time value) { return value.seconds(); }
    static Time to(double number) { return Time::from_seconds(number); }
};

template <template <Unit> class Measured, Unit U>
struct Number<Measured<U>> {
    static constexpr Unit unit = U;
    static double from(Measured<U> value) { return static_cast<double>(value.value); }
    static Measured<U> to(double number) { return {static_cast<decltype(Measured<U>::value)>(number)}; }
};

}  // namespace detail

template <class T>
Allowed between(T least, T most) {
    return {detail::Number<T>::from(least), detail::Number<T>::from(most)};
}

inline Allowed one_of(std::vector<std::string> words) { return {.words = std::move(words)}; }

inline const Allowed anything;

/// A parameter of any type, as checking and reports see it.
class Parameter : public Declaration {
public:
    Origin origin() const { return origin_; }

    /// The value, as text that reads back unchanged.
    std::string text() const;
    const Allowed& allowed() const { return allowed_; }
    std::string allowed_text() const;

    /// Where the user set the parameter, or null.
    const Location* set_at() const { return set_at_; }

    /// Throws InputError unless `change` would accept this text during the run.
    void check_change(const std::string& text) const;
    void change(const std::string& text);
    bool is_live() const { return live_; }

    /// For a range that depends on other parameters. Throws InputError if the value is outside it.
    void narrow(Allowed allowed);

    /// Lets faults and steps change the parameter during the run; `changed` then runs. `announced` runs as a change is
    /// checked, which for those of a scenario is before the run, and may refuse it.
    void make_live(std::function<void()> changed = {}, std::function<void()> announced = {});

    /// Runs `action`, and blames any InputError on the place where the user set this parameter.
    template <class Action>
    decltype(auto) blamed_for(Action&& action) const {
        return set_at_ ? located_at(*set_at_, action) : action();
    }

    [[noreturn]] void refuse(const std::string& message) const;

protected:
    enum class Kind { number, flag, text };
    struct Value {
        double number = 0;
        std::string text{};
    };

    Parameter(Scope* scope, std::string name, std::string doc, Kind kind, Unit unit, Value fallback, Allowed allowed,
              Origin origin);
    const Value& value() const { return value_; }

private:
    virtual void store() = 0;
    Value parse(const std::string& text) const;

    Kind kind_;
    Unit unit_;
    Value value_;
    Allowed allowed_;
    Origin origin_;
    const Location* set_at_ = nullptr;
    bool live_ = false;
    std::function<void()> changed_;
    std::function<void()> announced_;
};

/// A parameter: a quantity, a whole number, a ratio (double), a flag or text. `*param` is its value.
template <class T>
class Param final : public Parameter {
public:
    Param(Scope* scope, std::string name, const T& fallback, std::string doc, Allowed allowed = anything,
          Origin origin = Origin::choice)
        : Parameter(scope, std::move(name), std::move(doc), kind, detail::Number<T>::unit, erase(fallback),
                    std::move(allowed), origin),
          typed_(typed()) {}

    const T& operator*() const { return typed_; }
    const T* operator->() const { return &typed_; }

private:
    static constexpr bool is_text = std::is_same_v<T, std::string>;
    static constexpr Kind kind = is_text ? Kind::text : std::is_same_v<T, bool> ? Kind::flag : Kind::number;

    static Value erase(const T& typed) {
        if constexpr (is_text) {
            return {.text = typed};
        } else {
            return {.number = detail::Number<T>::from(typed)};
        }
    }

    T typed() const {
        if constexpr (is_text) {
            return value().text;
        } else {
            return detail::Number<T>::to(value().number);
        }
    }

    void store() override { typed_ = typed(); }

    T typed_;
};

}  // namespace twinbed
