#pragma once

#include "models/nvme/flash.h"
#include "models/nvme/streams.h"

namespace twinbed::nvme {

/// Cuts reads into pages, and reads ahead of the streams that it finds among them.
class Reader final : public Scope {
public:
    struct Piece {
        Time ready;  ///< in the controller
        std::int64_t bytes;
    };

    /// `lookup` is what a command that continues no stream waits for.
    Reader(Scope* ssd, Flash& flash, std::int64_t drive_size, Time lookup);

    /// Books a read from `start` on. The result holds until the next call.
    const std::vector<Piece>& read(Time now, Time start, std::int64_t offset, std::int64_t size);

    /// That many bytes of the reads have left.
    void done(std::int64_t size) { outstanding_ -= size; }

private:
    /// The pages that are kept for a stream follow each other.
    struct Kept {
        Time began;
        std::int64_t first = 0;
        std::vector<Time> ready;

        std::int64_t end() const { return first + std::ssize(ready); }
    };

    void keep(Time now, Time start, Kept& kept, std::int64_t offset, std::int64_t end);

    Flash& flash_;
    std::int64_t drive_size_;
    Time lookup_;
    Param<Bytes> read_ahead_{
        this,           "read_ahead", 64_KiB, "How far it reads ahead of a sequential stream", between(0_B, 64_MiB),
        Origin::assumed};
    Counter hits_{this, "read_ahead_hits", "Pages that a read found already fetched, or on their way"};
    Streams<Kept> streams_;
    std::int64_t outstanding_ = 0;
    std::vector<Piece> pieces_;
};

}  // namespace twinbed::nvme
