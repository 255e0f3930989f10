#pragma once

#include <functional>
#include <optional>
#include <string>

#include "models/core/quantity.h"

namespace twinbed {

/// A value that is known after the run. It is empty for a metric that was never measured.
struct Operand {
    std::function<std::optional<double>()> value;
    std::optional<Unit> unit;
};

/// Reads one side of a comparison, such as "queues * lanes". Throws InputError.
Operand parse_expression(const std::string& text, const std::function<Operand(const std::string&)>& look_up);

/// A comparison of two sums, such as "rtt.mean < 1.1 us" or "packets.received >= 0.99 * packets.sent".
class Expectation {
public:
    /// `look_up` throws InputError for an unknown name, and so does this for bad syntax or units that do not agree.
    Expectation(std::string text, const std::function<Operand(const std::string&)>& look_up);

    const std::string& text() const { return text_; }
    bool holds() const;

    /// The comparison with the values in place of the names.
    std::string evaluated() const;

private:
    std::string text_;
    Operand left_;
    std::string comparison_;
    Operand right_;
};

}  // namespace twinbed
