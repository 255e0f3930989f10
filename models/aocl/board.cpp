#include "models/aocl/board.h"

namespace twinbed::aocl {
namespace {

const Models::Add<Board> board_model{"aocl.board",
                                     "An Intel FPGA board for OpenCL: DMA, DDR banks and kernel pipelines"};

}  // namespace

std::int64_t Board::enqueue(Time now, Command command) {
    times_.push_back({now});
    const std::int64_t number = enqueued();
    std::int64_t unmet = 0;
    for (const std::int64_t earlier : command.after) {
        const auto found = pending_.find(earlier);
        if (found == pending_.end()) continue;
        found->second.followers.push_back(number);
        ++unmet;
    }
    pending_[number] = {std::move(command), unmet};
    if (unmet == 0 && !try_start(now, number)) ready_.insert(number);
    return number;
}

void Board::dispatch(Time now) {
    for (auto next = ready_.begin(); next != ready_.end();)
        next = try_start(now, *next) ? ready_.erase(next) : std::next(next);
}

bool Board::try_start(Time now, std::int64_t number) {
    const auto& work = pending_.at(number).command.work;
    if (const auto* copy = std::get_if<Copy>(&work)) {
        if (copying_ != 0) return false;
        copying_ = number;
        dma_.start(now, *copy);
    } else if (const auto* run = std::get_if<Run>(&work)) {
        if (!pipelines_.can_start(run->kernel)) return false;
        pipelines_.start(now, number, run->kernel, run->plan);
    } else {
        markers_.add(now, number);
    }
    times_[number - 1].start = now;
    return true;
}

void Board::end(Time now, std::int64_t number) {
    const Pending done = std::move(pending_.extract(number).mapped());
    Times& times = times_[number - 1];
    times.end = now;
    if (done.command.ended) done.command.ended(times.start, now);
    for (const std::int64_t follower : done.followers) {
        if (--pending_.at(follower).unmet == 0) ready_.insert(follower);
    }
    dispatch(now);
    progressed_.raise(now);
}

}  // namespace twinbed::aocl
