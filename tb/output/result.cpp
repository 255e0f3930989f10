#include "tb/output/result.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace twinbed {

const char* name_of(Status status) {
    return std::array{"passed", "failed", "stalled", "interrupted"}.at(static_cast<std::size_t>(status));
}

const Result::Figure* Result::metric(const std::string& name) const {
    const auto found = std::ranges::find(metrics, name, &Figure::name);
    return found == metrics.end() ? nullptr : &*found;
}

bool Result::Comparison::within_tolerance() const {
    return twin && std::abs(*twin - published) <= tolerance * (relative ? std::abs(published) : 1);
}

std::string Result::Comparison::error_text() const {
    if (!twin) return "";
    const double error = *twin - published;
    if (relative && published != 0) return fmt::format("{:+.2f}%", 100 * error / published);
    return (error > 0 ? "+" : "") + format_quantity(error, unit == Unit::cycles ? Unit::ratio : unit, 3);
}

std::string Result::Comparison::tolerance_text() const {
    return relative ? fmt::format("{:g}%", 100 * tolerance)
                    : format_quantity(tolerance, unit == Unit::cycles ? Unit::ratio : unit);
}

std::string Result::why_not_skipped() const {
    return fast_forward.skipped * 2 > simulated_time ? "" : fast_forward.obstacle;
}

}  // namespace twinbed
