#pragma once

#include <stdexcept>
#include <string>

namespace twinbed {

/// Where a user wrote something.
struct Location {
    std::string file{};  // or the option, such as "--set clock=1MHz"
    int line = 0;
    std::string key{};

    bool operator==(const Location&) const = default;
};

/// Something that the user has to correct. The program prints it and exits with status 2.
class InputError : public std::runtime_error {
public:
    explicit InputError(const std::string& message) : std::runtime_error(message) {}
    InputError(const Location& where, const std::string& message);

    bool located() const { return located_; }

private:
    bool located_ = false;
};

/// Runs `action`, and gives this location to any InputError that has none.
template <class Action>
decltype(auto) located_at(const Location& where, Action&& action) {
    try {
        return action();
    } catch (const InputError& error) {
        if (error.located()) throw;
        throw InputError(where, error.what());
    }
}

/// A model has broken a rule of the core. Only its author can correct that.
class ModelError : public std::logic_error {
public:
    using std::logic_error::logic_error;
};

}  // namespace twinbed
