#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "models/core/time.h"
#include "tb/workloads/fio/iolog.h"
#include "tb/workloads/fio/job.h"
#include "tb/workloads/fio/layout.h"
#include "tb/workloads/fio/values.h"
#include "tb/workloads/fio/walk.h"

namespace twinbed::fio {

/// Each loop is the job's I/Os, then a sync of each file if it asks for that, then the reads that verify the writes.
struct Pattern::State {
    enum class Phase { working, syncing, verifying, replaying, ended };

    explicit State(std::shared_ptr<const Layout> shared) : owner(std::move(shared)), layout(*owner), walk(layout) {
        begin_loop();
    }

    void begin_loop() {
        phase = layout.iolog ? Phase::replaying : Phase::working;
        bytes_left = layout.bytes_per_loop;
        // A time_based job goes round without a pause, unless it has to verify.
        bounded = !layout.endless || layout.verifies;
        done = 0;
        place = 0;
        if (layout.verifies) retrace = walk;
    }

    void end_loop() {
        if (!layout.endless && ++loops == layout.loops) {
            phase = Phase::ended;
            return;
        }
        if (!layout.resumes) walk.rewind();
        loop_start = last_due;
        begin_loop();
    }

    std::optional<Io> work() {
        if (trimmed) return write_trimmed();
        if (bounded && (bytes_left <= 0 || (done == layout.ios_per_loop && done > 0))) {
            phase = Phase::syncing;
            return std::nullopt;
        }
        if (unsynced == layout.sync_every && unsynced > 0) {
            unsynced = 0;
            return Io{.kind = Io::Kind::sync, .file = written_file};
        }
        Io io = walk.next();
        if (done++ == 0) io.begins_pass = true;
        if (bounded) bytes_left -= io.length;
        if (io.kind == Io::Kind::write) count_write(io);
        if (layout.mix == Layout::Mix::trim_write) trimmed = io;
        if (!trimmed && layout.sync_every == 0) book();
        return io;
    }

    /// Counts in advance the I/Os before which nothing else can happen.
    void book() {
        std::int64_t most = bounded ? bytes_left / layout.least_block : largest_number;
        if (layout.ios_per_loop > 0) most = std::min(most, layout.ios_per_loop - done);
        booked = walk.book(most);
        done += booked;
        if (bounded) bytes_left -= booked * layout.least_block;
    }

    Io write_trimmed() {
        const Io io{
            .kind = Io::Kind::write, .file = trimmed->file, .offset = trimmed->offset, .length = trimmed->length};
        trimmed.reset();
        count_write(io);
        return io;
    }

    void count_write(const Io& io) {
        ++unsynced;
        written_file = io.file;
    }

    std::optional<Io> sync_files() {
        if (layout.syncs_at_end && place < layout.stretches.size()) {
            unsynced = 0;
            return Io{.kind = Io::Kind::sync, .file = static_cast<int>(place++)};
        }
        phase = is_cut_short ? Phase::ended : Phase::verifying;
        return std::nullopt;
    }

    std::optional<Io> verify() {
        while (retrace && done > 0) {
            --done;
            const Io io = retrace->next();
            if (io.kind != Io::Kind::read)
                return Io{.file = io.file, .offset = io.offset, .length = io.length, .verifies = true};
        }
        end_loop();
        return std::nullopt;
    }

    std::optional<Io> replay() {
        while (place < layout.iolog->entries.size()) {
            const Iolog::Entry& entry = layout.iolog->entries[place++];
            if ((layout.skipped_kinds >> entry.kind & 1U) != 0) continue;
            const double scaled = std::min<double>(entry.due.ps * layout.time_factor, longest_run.ps);
            last_due = std::min(loop_start + Time{static_cast<std::int64_t>(scaled)}, longest_run);
            return Io{.kind = static_cast<Io::Kind>(entry.kind),
                      .file = layout.redirected ? 0 : entry.file,
                      .offset = entry.offset,
                      .length = entry.length,
                      .due = last_due,
                      .begins_pass = done++ == 0};
        }
        end_loop();
        return std::nullopt;
    }

    /// It is kept out of line so that the path of booked I/Os stays short.
    [[gnu::noinline]] std::optional<Io> next_unbooked() {
        while (phase != Phase::ended) {
            if (std::optional<Io> io = step()) return io;
        }
        return std::nullopt;
    }

    /// Empty when a phase has ended.
    std::optional<Io> step() {
        if (phase == Phase::working) return work();
        if (phase == Phase::replaying) return replay();
        return phase == Phase::syncing ? sync_files() : verify();
    }

    std::shared_ptr<const Layout> owner;
    const Layout& layout;
    Walk walk;
    std::optional<Walk> retrace;  ///< the walk as it was when this loop began
    Phase phase = Phase::working;
    bool bounded = true;
    bool is_cut_short = false;
    std::int64_t booked = 0;
    std::int64_t loops = 0;
    std::int64_t bytes_left = 0;
    std::int64_t done = 0;  ///< I/Os of this loop
    std::size_t place = 0;  ///< in the trace, or in the files to sync
    std::int64_t unsynced = 0;
    int written_file = 0;
    std::optional<Io> trimmed;  ///< what trimwrite writes next
    Time loop_start{};
    Time last_due{};
};

Pattern::Pattern(const Job& job) : state_(std::make_unique<State>(job.layout)) {}

Pattern::~Pattern() = default;

void Pattern::cut_short() {
    state_->booked = 0;
    state_->is_cut_short = true;
    const bool may_sync = state_->phase == State::Phase::working || state_->phase == State::Phase::syncing;
    state_->phase = may_sync ? State::Phase::syncing : State::Phase::ended;
    state_->place = 0;
}

std::optional<Io> Pattern::next() {
    if (state_->booked == 0) return state_->next_unbooked();
    --state_->booked;
    return state_->walk.next_booked();
}

}  // namespace twinbed::fio
