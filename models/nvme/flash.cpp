#include "models/nvme/flash.h"

#include <algorithm>

#include <fmt/core.h>

namespace twinbed::nvme {

Flash::Flash(Scope* ssd) : Scope(ssd) {
    if (*read_spread_ >= *read_time_) {
        (read_time_.set_at() ? read_time_ : read_spread_)
            .refuse(fmt::format("{} must be more than {}; change one of them", read_time_.path(), read_spread_.path()));
    }
    for (int number = 0; number < *channel_count_; ++number) channels_.emplace_back(this, number);
    for (int number = 0; number < *channel_count_ * *dies_each_; ++number) dies_.emplace_back(this, number);
    slow_die_.narrow(between(0, dies() - 1));
    slow_die_.make_live();
    slowdown_.make_live();
}

Time Flash::on_die(int die, Time usual) const {
    return die == *slow_die_ ? Time::from_seconds(usual.seconds() * *slowdown_) : usual;
}

Time Flash::read(Time now, Time ready, std::int64_t page, std::int64_t bytes) {
    ++pages_read_;
    const auto number = static_cast<int>(page % dies());
    const bool is_slow_page = page / dies() % 2 == 1;
    Die& die = dies_[number];
    const Time start = std::max(ready, die.free_at);
    // The page waits for its channel in the die's cache register, so the die is free for the next.
    die.free_at = start + on_die(number, is_slow_page ? *read_time_ + *read_spread_ : *read_time_ - *read_spread_);
    die.load.use(start, die.free_at, true);
    if (follows) die.load.credit((die.free_at - start).ps);
    return channel_of(number).book(now, die.free_at, transfer_time(bytes), follows) + transfer_time(bytes);
}

Time Flash::program(Time now, int die, std::int64_t bytes) {
    programmed_ += bytes;
    Die& target = dies_[die];
    const Time start = channel_of(die).book(now, std::max(now, target.free_at), transfer_time(bytes), false);
    target.free_at = start + transfer_time(bytes) + on_die(die, *program_time_);
    target.load.use(start, target.free_at, true);
    return target.free_at;
}

void Flash::credit_program(int die) {
    dies_[die].load.credit((transfer_time(*program_size_) + on_die(die, *program_time_)).ps);
}
Time Flash::Channel::book(Time now, Time ready, Time length, bool followed) {
    booked_.erase(booked_.begin(), std::ranges::upper_bound(booked_, now, {}, &Serializer::Slot::end));
    auto next = std::ranges::upper_bound(booked_, ready, {}, &Serializer::Slot::end);
    Time start = ready;
    for (; next != booked_.end() && next->start < start + length; ++next) start = next->end;
    if (next != booked_.begin() && next[-1].end == start) {
        next[-1].end += length;
    } else {
        booked_.insert(next, {start, start + length});
    }
    load_.share(start, start + length, length);
    if (followed) load_.credit(length.ps);
    if (Probe::any_recorded()) load_.record(start.ps, length.ps);
    return start;
}

}  // namespace twinbed::nvme
