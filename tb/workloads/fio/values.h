#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/core/time.h"

// Numbers as fio writes them. Each function throws an InputError without a location.

namespace twinbed::fio {

/// No number is larger, so that the sum of a few cannot overflow.
inline constexpr std::int64_t largest_number = std::int64_t{1} << 60;

/// Such as 4k, 0x1000 or (2*4096). With a kb_base of 1024, k and KB are 1024 and KiB is 1000; with 1000 they swap.
std::int64_t parse_amount(std::string_view text, int kb_base);

/// Such as 10ms or 2m. A bare number counts in `unit`.
Time parse_span(std::string_view text, Time unit);

double parse_decimal(std::string_view text, double least, double most);

/// The number of "25%". Empty if there is no percent sign.
std::optional<double> parse_percentage(std::string_view text);

}  // namespace twinbed::fio
