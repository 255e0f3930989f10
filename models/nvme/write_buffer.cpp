#include "models/nvme/write_buffer.h"

#include <fmt/core.h>

namespace twinbed::nvme {

WriteBuffer::WriteBuffer(Scope* ssd, Flash& flash, std::function<void(Time)> freed)
    : Scope(ssd), flash_(flash), freed_(std::move(freed)) {
    // Or it could be too full for the next piece while it holds too little for a program.
    if (const std::int64_t least = flash.program_size() + largest_piece; *size_ < least)
        size_.refuse(fmt::format("{} must hold {} more than program_size; make it at least {}", size_.path(),
                                 format_size(largest_piece), format_size(least)));
    amplification_.make_live();
    for (int die = 0; die < flash.dies(); ++die) idle_dies_.push() = die;
}

bool WriteBuffer::reserve(Time now, std::int64_t bytes) {
    if (taken_ + bytes > *size_) return false;
    level_.set(now, taken_ += bytes);
    return true;
}

void WriteBuffer::fill(Time now, std::int64_t bytes, bool scattered, bool followed) {
    const std::int64_t work = scattered ? std::llround(static_cast<double>(bytes) * *amplification_) : bytes;
    batches_.push() = {bytes, work, followed};
    work_given_ += work;
    start_programs(now);
}

void WriteBuffer::drain(Time now, std::function<void(Time)> then) {
    drains_.push() = {work_given_, std::move(then)};
    start_programs(now);
}

void WriteBuffer::start_programs(Time now) {
    while (true) {
        while (!drains_.empty() && drains_.front().work <= work_started_) {
            draining_.push() = drains_.take().then;
            drained_.add(std::max(now, last_end_), 0);
        }
        // A part of a program waits for more data, unless somebody waits for it.
        const std::int64_t work = std::min(work_given_ - work_started_, flash_.program_size());
        if (idle_dies_.empty() || (work < flash_.program_size() && drains_.empty())) return;
        const int die = idle_dies_.take();
        const bool followed = !batches_.empty() && batches_.front().followed;
        const Time end = flash_.program(now, die, work);
        last_end_ = std::max(last_end_, end);
        programs_.add(end, {die, take(work), followed});
    }
}

/// Returns how much of the host's data is in that much work.
std::int64_t WriteBuffer::take(std::int64_t work) {
    work_started_ += work;
    std::int64_t bytes = 0;
    while (work > 0) {
        Batch& batch = batches_.front();
        const std::int64_t part = std::min(work, batch.work);
        const auto share = static_cast<std::int64_t>(static_cast<__int128_t>(batch.bytes) * part / batch.work);
        batch = {batch.bytes - share, batch.work - part, batch.followed};
        if (batch.work == 0) batches_.pop();
        bytes += share;
        work -= part;
    }
    return bytes;
}

void WriteBuffer::end_program(Time now, Program program) {
    level_.set(now, taken_ -= program.bytes);
    if (program.followed) flash_.credit_program(program.die);
    idle_dies_.push() = program.die;
    start_programs(now);
    freed_(now);
}

}  // namespace twinbed::nvme
