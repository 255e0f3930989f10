#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/core/quantity.h"

// The values that users write for a key.

namespace twinbed::explore {

/// Empty for text that is no quantity.
std::optional<Measure> measure_in(const std::string& text);

/// The same, but on and off count as 1 and 0.
std::optional<double> number_in(const std::string& text);

/// The same text for all that mean the same, such as "1 KiB" and "1024".
std::string canonical(const std::string& text);

double round_to_digits(double value, int digits);

/// A value in its base unit, as one word that `--set` takes.
std::string setting_text(double value, Unit unit);

/// FROM..TO, perhaps with :STEP, :xFACTOR, :logCOUNT or :log.
class Range {
public:
    /// Empty if the text is a single value. With `fractional`, whole ends do not ask for whole values.
    /// Throws InputError.
    static std::optional<Range> parse(const std::string& text, bool fractional);

    /// Whether it leaves open which values lie between its ends.
    bool is_open() const { return spacing_ == Spacing::none; }

    /// An open range of plain whole numbers has all of them. Both throw InputError for any other open range.
    double count() const;
    std::vector<std::string> values() const;

    /// Values from one end to the other, which for an open range are close enough for a search.
    std::vector<std::string> steps_to_search() const;

    /// The value that lies this part of the way along.
    std::string at(double part, int digits) const;

    std::string first() const { return text(from_); }
    std::string last() const { return text(to_); }

private:
    enum class Spacing { none, step, factor, count };

    void read_spacing(const std::string& word);
    std::string text(double value) const;

    double from_ = 0;  // these three are in the unit of the suffix
    double to_ = 0;
    double by_ = 1;
    std::string suffix_;
    Spacing spacing_ = Spacing::none;
    bool logarithmic_ = false;
    bool whole_ = false;
};

/// One item of a list of values.
struct Item {
    std::string text;
    bool literal = false;  ///< it stood in quotes, and so is no range
};

/// Splits at the commas that are outside brackets and double quotes.
std::vector<Item> split_items(const std::string& text);

}  // namespace twinbed::explore
