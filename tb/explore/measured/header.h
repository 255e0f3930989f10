#pragma once

#include "tb/explore/measured/measurements.h"

// Finds the header of a table of measurements, and what its titles mean.

namespace twinbed::explore {

/// "RTT Mean" and "rtt_mean" are both rtt.mean.
std::string simplified(const std::string& name);

/// The ways to split a title into a name and a unit. The first is the whole title.
std::vector<std::pair<std::string, std::string>> readings_of(const std::string& title);

/// What a title says of its column.
struct Heading {
    std::string title;
    std::vector<const Known*> matches{};
    std::string unit{};
    bool is_exact = true;  ///< or only a part of the name, as "latency" is of dma.latency
    bool is_unwanted = false;

    const Known* known() const { return matches.size() == 1 ? matches[0] : nullptr; }
    bool names_metric() const { return !matches.empty() && !matches[0]->is_setting; }
};

/// The titles that mean something.
class Vocabulary {
public:
    /// Throws InputError for a bad --column.
    Vocabulary(const std::vector<Known>& known, const Reading& reading);

    Heading find(const std::string& title) const;
    Words settings() const { return names(true); }
    Words metrics() const { return names(false); }

private:
    Words names(bool of_settings) const;
    Heading renamed(const std::string& title, const std::string& name) const;
    std::vector<const Known*> metrics_with(const std::string& part) const;

    const std::vector<Known>& known_;
    std::map<std::string, const Known*> by_name_;
    std::map<std::string, std::string> renamed_;
};

struct Header {
    /// The row near the top, and the separator, with which most titles mean something. It has no headings if no row
    /// names a metric.
    static Header find(const std::string& text, const Vocabulary& vocabulary);

    /// These three are for a table that has a row for each metric.
    std::optional<std::size_t> metric_place() const {
        return value_place() ? place_of({"metric", "name"}) : std::nullopt;
    }
    std::optional<std::size_t> value_place() const { return place_of({"value", "measured"}); }
    std::optional<std::size_t> unit_place() const { return place_of({"unit", "units"}); }

    std::optional<std::size_t> place_of(const Words& titles) const;

    char separator = 0;
    int line = 0;
    bool is_comment = false;  ///< as NumPy writes a header
    std::vector<Heading> headings;
};

}  // namespace twinbed::explore
