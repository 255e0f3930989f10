#pragma once

#include <cstdint>
#include <vector>

#include "models/core/random.h"
#include "tb/workloads/fio/job.h"
#include "tb/workloads/fio/layout.h"
#include "tb/workloads/fio/offsets.h"

namespace twinbed::fio {

/// A job's reads, writes and trims without end. A copy goes the same way, which is how writes are verified.
class Walk {
public:
    explicit Walk(const Layout& layout);

    /// Goes back to the start of every file.
    void rewind();
    Io next();

    /// Most jobs have one file and one block size, and so need little bookkeeping within a turn. This does it for up
    /// to `most` I/Os at once, and returns for how many. That many must then be taken with next_booked().
    std::int64_t book(std::int64_t most);

    /// Gives what next() would have given.
    Io next_booked() {
        Cursor& cursor = cursors_.front();
        const Io::Kind kind = next_kind();
        const Blocks& blocks = layout_->blocks[static_cast<int>(kind)];
        const Stretch& stretch = layout_->stretches.front();
        std::int64_t& position = cursor.position[static_cast<int>(kind)];
        const std::int64_t offset = blocks.randomness > 0 ? random_offset(cursor, blocks, stretch.length - blocks.least)
                                                          : following_offset(position, blocks, stretch.length);
        position = offset + blocks.least;
        return {.kind = kind, .offset = stretch.start + offset, .length = blocks.least};
    }

private:
    struct Cursor {
        PerKind<std::int64_t> position{};  ///< where the last I/O of each kind ended, from the stretch's start
        std::int64_t left = 0;             ///< bytes in this turn round the file
        std::int64_t blocks = 0;
        std::int64_t drawn = 0;
        Shuffle order{};
        Zipf zipf{};
    };

    void begin_turn();
    int next_file();

    Io::Kind next_kind() {
        if (layout_->mix == Layout::Mix::read) return Io::Kind::read;
        if (layout_->mix == Layout::Mix::write) return Io::Kind::write;
        if (layout_->mix != Layout::Mix::read_write) return Io::Kind::trim;
        return random_.happens(layout_->read_share) ? Io::Kind::read : Io::Kind::write;
    }

    std::int64_t next_length(const Blocks& blocks);
    bool jumps(const Blocks& blocks);

    /// `room` is the last offset at which the I/O fits.
    std::int64_t random_offset(Cursor& cursor, const Blocks& blocks, std::int64_t room) {
        if (layout_->spread.kind == Spread::Kind::once_each) return cursor.order.at(cursor.drawn++) * blocks.least;
        if (layout_->spread.kind != Spread::Kind::uniform) return skewed_offset(cursor, blocks, room);
        return random_.below(room / blocks.alignment + 1) * blocks.alignment;
    }

    std::int64_t skewed_offset(const Cursor& cursor, const Blocks& blocks, std::int64_t room);
    std::int64_t following_offset(std::int64_t position, const Blocks& blocks, std::int64_t size) const;

    const Layout* layout_;
    Random random_;
    bool plain_;  ///< whether book() applies
    std::vector<Cursor> cursors_;
    std::vector<int> unfinished_;  ///< files, in this turn
    std::size_t place_ = 0;        ///< in `unfinished_`
    std::int64_t run_left_ = 0;
};

}  // namespace twinbed::fio
