#include "tb/workloads/fio/walk.h"

#include <algorithm>
#include <cmath>

namespace twinbed::fio {
namespace {

std::size_t draw_share(const std::vector<Share>& shares, Random& random) {
    const double drawn = random.uniform();
    std::size_t index = 0;
    while (index + 1 < shares.size() && drawn >= shares[index].up_to) ++index;
    return index;
}

bool is_plain(const Layout& layout) {
    const auto is_mixed = [](const Blocks& blocks) { return blocks.randomness > 0 && blocks.randomness < 1; };
    return layout.stretches.size() == 1 && layout.service != Layout::Service::random &&
           layout.least_block == layout.most_block && layout.run_length == 1 &&
           std::ranges::none_of(layout.blocks, is_mixed);
}

}  // namespace

Walk::Walk(const Layout& layout)
    : layout_(&layout), random_(layout.stream), plain_(is_plain(layout)), cursors_(layout.stretches.size()) {
    for (std::size_t file = 0; file < cursors_.size(); ++file) {
        Cursor& cursor = cursors_[file];
        cursor.blocks = layout.stretches[file].length / layout.least_block;
        if (layout.spread.kind == Spread::Kind::zipf) cursor.zipf = Zipf(cursor.blocks, layout.spread.shape);
        Random common("fio.popular");  // so that all jobs favour the same blocks
        cursor.order = Shuffle(cursor.blocks, common);
    }
    unfinished_.reserve(cursors_.size());
}

void Walk::rewind() {
    if (layout_->repeats) random_ = Random(layout_->stream);
    for (Cursor& cursor : cursors_) cursor.position = {};
    unfinished_.clear();
    run_left_ = 0;
}

void Walk::begin_turn() {
    for (std::size_t file = 0; file < cursors_.size(); ++file) {
        Cursor& cursor = cursors_[file];
        cursor.left = cursor.blocks * layout_->least_block;
        cursor.drawn = 0;
        if (layout_->spread.kind == Spread::Kind::once_each) cursor.order = Shuffle(cursor.blocks, random_);
        unfinished_.push_back(static_cast<int>(file));
    }
    place_ = 0;
}

Io Walk::next() {
    Io io;
    io.begins_pass = unfinished_.empty();
    if (io.begins_pass) begin_turn();
    io.file = next_file();
    io.kind = next_kind();
    Cursor& cursor = cursors_[io.file];
    const Stretch& stretch = layout_->stretches[io.file];
    const Blocks& blocks = layout_->blocks[static_cast<int>(io.kind)];
    std::int64_t& position = cursor.position[static_cast<int>(io.kind)];

    io.length = next_length(blocks);
    const std::int64_t offset = jumps(blocks) ? random_offset(cursor, blocks, stretch.length - io.length)
                                              : following_offset(position, blocks, stretch.length);
    if (offset + io.length > stretch.length) io.length = (stretch.length - offset) / blocks.least * blocks.least;
    io.offset = stretch.start + offset;
    position = offset + io.length;

    cursor.left -= io.length;
    if (cursor.left <= 0) {
        unfinished_.erase(unfinished_.begin() + static_cast<std::ptrdiff_t>(place_));
    } else if (layout_->service == Layout::Service::round_robin) {
        ++place_;
    }
    return io;
}

int Walk::next_file() {
    if (layout_->service == Layout::Service::random) place_ = random_.below(std::ssize(unfinished_));
    if (place_ >= unfinished_.size()) place_ = 0;
    return unfinished_[place_];
}

std::int64_t Walk::book(std::int64_t most) {
    if (!plain_) return 0;
    std::int64_t& left = cursors_.front().left;
    // The last I/O of a turn is left to next(), which ends the turn.
    const std::int64_t count = std::max<std::int64_t>(std::min(most, left / layout_->least_block - 1), 0);
    left -= count * layout_->least_block;
    return count;
}

std::int64_t Walk::next_length(const Blocks& blocks) {
    if (blocks.least == blocks.most) return blocks.least;
    if (!blocks.split.empty()) return blocks.split[draw_share(blocks.split, random_)].value;
    return blocks.least * (1 + random_.below(blocks.most / blocks.least));
}

bool Walk::jumps(const Blocks& blocks) {
    if (blocks.randomness == 0 || --run_left_ > 0) return false;
    run_left_ = layout_->run_length;
    return blocks.randomness == 1 || random_.happens(blocks.randomness);
}

std::int64_t Walk::skewed_offset(const Cursor& cursor, const Blocks& blocks, std::int64_t room) {
    const Spread& spread = layout_->spread;
    if (spread.kind == Spread::Kind::zoned) {
        const std::int64_t places = room / blocks.alignment + 1;
        const std::size_t zone = draw_share(spread.zones, random_);
        const auto place_at = [&](std::int64_t percent) {
            return places / 100 * percent + places % 100 * percent / 100;
        };
        const std::int64_t first = std::min(zone == 0 ? 0 : place_at(spread.zones[zone - 1].value), places - 1);
        const std::int64_t count = std::max<std::int64_t>(place_at(spread.zones[zone].value) - first, 1);
        return (first + random_.below(count)) * blocks.alignment;
    }
    const double drawn = random_.uniform();
    const std::int64_t rank =
        spread.kind == Spread::Kind::zipf
            ? cursor.zipf.rank(drawn)
            : static_cast<std::int64_t>(cursor.blocks *
                                        std::pow(drawn, std::log(spread.shape) / std::log(1 - spread.shape)));
    const std::int64_t offset = cursor.order.at(std::min(rank, cursor.blocks - 1)) * layout_->least_block;
    return std::min(offset, room) / blocks.alignment * blocks.alignment;
}

std::int64_t Walk::following_offset(std::int64_t position, const Blocks& blocks, std::int64_t size) const {
    if (position == 0) return 0;
    std::int64_t offset = position + layout_->gap;
    if (offset < 0) offset = size + layout_->gap;  // going backwards, it comes round to the end
    return offset < 0 || offset + blocks.least > size ? 0 : offset;
}

}  // namespace twinbed::fio
