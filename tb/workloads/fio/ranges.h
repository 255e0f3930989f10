#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace twinbed::fio {

/// From `from` to just before `to`.
struct Span {
    std::int64_t from;
    std::int64_t to;

    std::int64_t size() const { return to - from; }
    bool overlaps(const Span& other) const { return from < other.to && other.from < to; }
};

/// A set of numbers, kept as spans.
class Ranges {
public:
    void add(Span span);
    void remove(Span span);

    /// The parts of a span that are not in the set.
    std::vector<Span> gaps(Span span) const;

    /// Removes at most `most` numbers in a row: the next from `start` on, or else the first. It must not be empty.
    Span take(std::int64_t start, std::int64_t most);

    std::int64_t size() const { return size_; }

private:
    std::map<std::int64_t, std::int64_t> ends_;  // by the start
    std::int64_t size_ = 0;
};

}  // namespace twinbed::fio
