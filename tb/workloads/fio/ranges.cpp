#include "tb/workloads/fio/ranges.h"

#include <algorithm>

namespace twinbed::fio {

void Ranges::add(Span span) {
    auto next = ends_.upper_bound(span.from);
    if (next != ends_.begin() && std::prev(next)->second >= span.from) --next;
    while (next != ends_.end() && next->first <= span.to) {
        span = {std::min(span.from, next->first), std::max(span.to, next->second)};
        size_ -= next->second - next->first;
        next = ends_.erase(next);
    }
    ends_.emplace_hint(next, span.from, span.to);
    size_ += span.size();
}

void Ranges::remove(Span span) {
    add(span);  // so that it lies in one range
    const auto holder = std::prev(ends_.upper_bound(span.from));
    if (holder->second > span.to) ends_[span.to] = holder->second;
    holder->second = span.from;
    if (holder->first == span.from) ends_.erase(holder);
    size_ -= span.size();
}

std::vector<Span> Ranges::gaps(Span span) const {
    std::vector<Span> found;
    auto next = ends_.upper_bound(span.from);
    if (next != ends_.begin()) span.from = std::max(span.from, std::prev(next)->second);
    for (; next != ends_.end() && next->first < span.to; ++next) {
        found.push_back({span.from, next->first});
        span.from = next->second;
    }
    if (span.size() > 0) found.push_back(span);
    return found;
}

Span Ranges::take(std::int64_t start, std::int64_t most) {
    auto next = ends_.lower_bound(start);
    if (next == ends_.end()) next = ends_.begin();
    const Span taken{next->first, std::min(next->second, next->first + most)};
    remove(taken);
    return taken;
}

}  // namespace twinbed::fio
