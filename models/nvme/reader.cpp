#include "models/nvme/reader.h"

namespace twinbed::nvme {

Reader::Reader(Scope* ssd, Flash& flash, std::int64_t drive_size, Time lookup)
    : Scope(ssd), flash_(flash), drive_size_(drive_size), lookup_(lookup) {}

const std::vector<Reader::Piece>& Reader::read(Time now, Time start, std::int64_t offset, std::int64_t size) {
    const std::int64_t page_size = flash_.page_size();
    const std::int64_t end = offset + size;
    const auto [kept, continues] = streams_.follow(offset, size);
    if (continues) {
        keep(now, start, kept, offset, end);
    } else {
        kept.began = now;
        kept.ready.clear();
        start += lookup_;
    }
    outstanding_ += size;
    pieces_.clear();
    for (std::int64_t page = offset / page_size; offset < end; ++page) {
        const std::int64_t bytes = std::min(end, (page + 1) * page_size) - offset;
        const Time ready =
            continues ? std::max(start, kept.ready[page - kept.first]) : flash_.read(now, start, page, bytes);
        pieces_.push_back({ready, bytes});
        offset += bytes;
    }
    return pieces_;
}

/// Sees to it that the stream has the whole pages of a command, and perhaps those after it.
void Reader::keep(Time now, Time start, Kept& kept, std::int64_t offset, std::int64_t end) {
    const std::int64_t page_size = flash_.page_size();
    const std::int64_t first = offset / page_size;
    const std::int64_t passed = std::clamp<std::int64_t>(first - kept.first, 0, std::ssize(kept.ready));
    kept.ready.erase(kept.ready.begin(), kept.ready.begin() + passed);
    kept.first = first;
    hits_ += std::min(kept.end(), divide_up(end, page_size)) - first;

    // The commands of one large request come all at once, and are no sign that more will follow. Nor does reading ahead
    // gain anything while the host itself keeps the flash busy.
    constexpr std::int64_t enough_queued = 1_MiB;
    if (now - kept.began >= flash_.read_time() && outstanding_ < std::max<std::int64_t>(enough_queued, *read_ahead_))
        end = std::min(end + *read_ahead_, drive_size_);
    while (kept.end() * page_size < end) kept.ready.push_back(flash_.read(now, start, kept.end(), page_size));
}

}  // namespace twinbed::nvme
