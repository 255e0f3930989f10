#include "models/core/track.h"

#include <algorithm>

namespace twinbed {
namespace {

// The bits above these count the spans, so that two with one label and no gap still differ.
constexpr int label_bits = 16;

}  // namespace

std::int64_t Track::next_value(std::string_view label) {
    const auto number = std::ranges::find(labels_, label) - labels_.begin();
    if (number == std::ssize(labels_)) labels_.emplace_back(label);
    return ++spans_ << label_bits | number;
}

std::string_view Track::label_of(std::int64_t value) const {
    return value == 0 ? std::string_view() : labels_.at(value % (1 << label_bits));
}

}  // namespace twinbed
