#include "models/pcie/sharing.h"

#include "models/pcie/channel.h"

namespace twinbed::pcie {

void Sharing::advance(Time now) {
    const Time since = std::exchange(present_, now);
    if (since == now) return;
    for (Channel* channel : active_) {
        channel->bytes_left_ -= channel->rate_ * static_cast<double>((now - since).ps);
        if (channel->limit_->users_ > 1) channel->limit_->load_.crowd(since, now);
    }
}

void Sharing::book(Time now) {
    advance(now);
    for (Channel* channel : active_) channel->book(now);
}

void Sharing::plan() {
    for (Channel* channel : active_) channel->run_alone();
    if (active_.size() > 1) {
        find_rivals();
        if (!open_.empty()) share_fairly();
    }
    Time next = Time::never();
    for (Channel* channel : active_) {
        channel->ends_ = present_ + round_time(channel->bytes_left_ / channel->rate_);
        next = std::min(next, channel->ends_);
    }
    timer_.set(next.ps);
}

/// Opens the channels that may hold each other back. The others keep the rate that they have alone.
void Sharing::find_rivals() {
    constexpr double nearly_full = 1 - 1e-9;
    for (const Channel* channel : active_) {
        for (const Channel::Claim& claim : channel->claims_) claim.capacity->wanted_ = 0;
    }
    for (const Channel* channel : active_) {
        for (const Channel::Claim& claim : channel->claims_)
            claim.capacity->wanted_ += channel->rate_ * channel->time_per_byte(claim);
    }
    const auto is_contested = [](const Channel::Claim& claim) {
        return claim.capacity->users_ > 1 && claim.capacity->wanted_ > nearly_full;
    };
    open_.clear();
    for (Channel* channel : active_) {
        if (std::ranges::any_of(channel->claims_, is_contested)) open_.push_back(channel);
    }
}

/// Raises all rates together until a capacity is full, settles the channels that use it, and goes on with the others.
[[gnu::noinline]] void Sharing::share_fairly() {
    const auto for_each_claim = [this](auto visit) {
        for (const Channel* channel : open_) {
            for (const Channel::Claim& claim : channel->claims_) visit(*claim.capacity, channel->time_per_byte(claim));
        }
    };
    double settled = 0;
    for_each_claim([](Capacity& capacity, double) { capacity.spare_ = 1; });
    while (!open_.empty()) {
        for_each_claim([](Capacity& capacity, double) { capacity.claimed_ = 0; });
        for_each_claim([](Capacity& capacity, double time) { capacity.claimed_ += time; });
        Capacity* full = nullptr;
        double rate = HUGE_VAL;
        for_each_claim([&](Capacity& capacity, double) {
            if (capacity.spare_ >= rate * capacity.claimed_) return;
            rate = capacity.spare_ / capacity.claimed_;
            full = &capacity;
        });
        rate = settled = std::max(rate, settled);  // only rounding could make it less
        std::erase_if(open_, [&](Channel* channel) {
            if (std::ranges::count(channel->claims_, full, &Channel::Claim::capacity) == 0) return false;
            channel->rate_ = rate;
            channel->limit_ = full;
            for (const Channel::Claim& claim : channel->claims_)
                claim.capacity->spare_ -= rate * channel->time_per_byte(claim);
            return true;
        });
    }
}

[[gnu::flatten]] void Sharing::end_transfers(Cycle now) {
    change(Time{now}, [&] {
        ended_.clear();
        std::erase_if(active_, [&](Channel* channel) {
            if (channel->ends_ <= present_) ended_.push_back(channel);
            return channel->ends_ <= present_;
        });
        // What their owners start now is planned in one go.
        ending_ = true;
        for (Channel* channel : ended_) channel->end_transfer(present_);
        ending_ = false;
    });
}

}  // namespace twinbed::pcie
