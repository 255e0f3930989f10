#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace twinbed::matmul {

/// Compares a reply, which is column-major, with the client's own product of its row-major A and B.
/// Returns what is wrong, or nothing.
std::string check_product(std::int64_t n, std::span<const float> a, std::span<const float> b,
                          std::span<const float> reply);

}  // namespace twinbed::matmul
