#pragma once

#include <optional>
#include <string>

#include "models/core/quantity.h"

// Numbers and units as people type them into a table.

namespace twinbed::explore {

/// A cell such as "1.234,5 us".
struct Typed {
    std::string digits;  ///< with the sign, the points and the commas
    std::string exponent;
    std::string unit;

    /// Empty if the cell does not start with a number.
    static std::optional<Typed> parse(const std::string& cell);

    /// Whether its one point or comma could as well mark thousands, as in 1,024.
    bool is_ambiguous() const;

    /// The decimal mark that it gives away, or 0.
    char decimal_mark() const;

    /// As twinbed writes numbers. Throws InputError if it cannot have that decimal mark.
    std::string plain(char mark) const;
};

/// A unit, or a multiplier such as k, that was written for values of the unit `wanted`.
struct TypedUnit {
    std::string suffix;  ///< as twinbed writes it
    double factor = 1;

    /// Empty if it is none that could be meant.
    static std::optional<TypedUnit> parse(const std::string& text, Unit wanted);

    /// In the base unit.
    double value_of(const std::string& number) const;
};

/// For a cell such as "n/a".
bool says_nothing(const std::string& cell);

}  // namespace twinbed::explore
