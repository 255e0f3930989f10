#include "tb/explore/compare/distribution.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/os/line_reader.h"
#include "tb/os/text_file.h"

namespace twinbed::explore {
namespace {

constexpr std::string_view samples_header = "sample,cycles,ns";

/// Removes a number from the start of `row`, and then `end`.
bool take_cell(std::string_view& row, double& number, std::string_view end) {
    const auto [rest, error] = std::from_chars(row.data(), row.data() + row.size(), number);
    row.remove_prefix(rest - row.data());
    if (error != std::errc() || !std::isfinite(number) || !row.starts_with(end)) return false;
    row.remove_prefix(end.size());
    return true;
}

struct SampleRow {
    double number = 0;
    double cycles = 0;
    double ns = 0;
};

SampleRow read_sample_row(std::string_view row, const Location& where) {
    SampleRow sample;
    std::string_view rest = row;
    if (take_cell(rest, sample.number, ",") && take_cell(rest, sample.cycles, ",") && take_cell(rest, sample.ns, "") &&
        rest.empty())
        return sample;
    throw InputError(where, fmt::format("{} is not the three numbers {}; correct this row, or copy the file again",
                                        excerpt(row), samples_header));
}

}  // namespace

void Distribution::add(double cycles) {
    ++counts[cycles];
    ++total;
}

double Distribution::quantile(double share) const {
    std::int64_t seen = 0;
    for (const auto& [value, count] : counts) {
        if (static_cast<double>(seen += count) >= share * static_cast<double>(total)) return value;
    }
    return counts.rbegin()->first;
}

double Distribution::distance_to(const Distribution& other) const {
    std::map<double, std::int64_t> surplus;  // in whole numbers, so that equal shares give exactly 0
    for (const auto& [value, count] : counts) surplus[value] += count * other.total;
    for (const auto& [value, count] : other.counts) surplus[value] -= count * total;
    std::int64_t gap = 0;
    std::int64_t widest = 0;
    for (const auto& entry : surplus) widest = std::max(widest, std::abs(gap += entry.second));
    return static_cast<double>(widest) / static_cast<double>(total * other.total);
}

Distribution read_samples(const std::filesystem::path& file) {
    Distribution samples;
    LineReader lines(file);
    if (trim(as_utf8(std::string(lines.next().value_or("")))) != samples_header) return samples;
    double all_cycles = 0;
    double all_seconds = 0;
    while (const std::optional<std::string_view> line = lines.next()) {
        if (trim(*line).empty()) continue;
        const SampleRow sample = read_sample_row(trim(*line), lines.where());
        samples.add(sample.cycles);
        all_cycles += sample.cycles;
        all_seconds += 1e-9 * sample.ns;
    }
    if (all_cycles > 0) samples.seconds_per_cycle = all_seconds / all_cycles;
    return samples;
}

}  // namespace twinbed::explore
