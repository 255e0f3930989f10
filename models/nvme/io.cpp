#include "models/nvme/io.h"

#include <fmt/core.h>

namespace twinbed::nvme {

Io::Io(Scope* ssd, const Traits& traits, Queues& queues, Mover& mover)
    : Scope(ssd), traits_(traits), queues_(queues), mover_(mover) {
    for (Parameter* fault : std::initializer_list<Parameter*>{&bad_offset_, &bad_size_, &read_errors_, &write_errors_})
        fault->make_live();
}

void Io::execute(Time now, Job& job) {
    const Command& command = job.command;
    if (command.nsid != only_namespace && (command.nsid != all_namespaces || command.opcode != io_opcode::flush))
        return queues_.refuse(now, job, Status::invalid_namespace, "the drive has one namespace; use NSID 1");
    switch (command.opcode) {
        case io_opcode::read: return transfer(now, job, true);
        case io_opcode::write: return transfer(now, job, false);
        case io_opcode::write_zeroes: return write_zeroes(now, job);
        case io_opcode::dataset_management: return manage_dataset(now, job);
        case io_opcode::flush:
            ++flushes_;
            return later(run_firmware(now, *write_command_), job,
                         [this, &job](Time then) { complete_durably(then, job); });
        default:
            return queues_.refuse(
                now, job, Status::invalid_opcode,
                "the drive has no such I/O command; use read, write, flush, write zeroes or dataset management");
    }
}

void Io::flush(Time now, std::function<void(Time)> then) {
    if (*traits_.volatile_cache || !*early_) return buffer_.drain(now, std::move(then));
    then(now);  // capacitors would see the buffer into the flash
}

void Io::complete_durably(Time now, Job& job) {
    flush(now, [this, &job](Time then) { queues_.complete(then, job); });
}

Time Io::run_firmware(Time now, Time work, bool followed) {
    if (followed) firmware_.credit(work.ps);
    const Time start = std::max(now, firmware_free_);
    firmware_.use(start, firmware_free_ = start + work, true);
    return firmware_free_;
}

void Io::later(Time time, Job& job, std::function<void(Time)> then) {
    job.then = std::move(then);
    later_.add(time, &job);
}

void Io::transfer(Time now, Job& job, bool is_read) {
    const std::int64_t size = job.command.blocks() * *traits_.block;
    if (size > traits_.largest_transfer())
        return queues_.refuse(now, job, Status::invalid_field, "it moves more than MDTS allows; split it");
    if (!is_inside(job.command.first_block(), job.command.blocks())) return refuse_range(now, job);
    job.then = [this, &job](Time then) { job.to_host ? read(then, job) : write(then, job); };
    mover_.locate(now, job, size, is_read);
}

void Io::read(Time now, Job& job) {
    const Time start = run_firmware(now, *read_command_, job.followed) + *read_latency_;
    flash_.follows = job.followed;
    const std::vector<Reader::Piece>& pieces = reader_.read(now, start, offset_of(job), job.size);
    if (is_unreadable(offset_of(job), job.size)) {
        reader_.done(job.size);
        return later(std::ranges::max(pieces, {}, &Reader::Piece::ready).ready, job,
                     [this, &job](Time then) { fail_on_media(then, job, Status::unrecovered_read); });
    }
    job.moved = [this, &job](Time landed, std::int64_t /*bytes*/) {
        if (job.left == 0) end_read(landed, job);
    };
    for (const Reader::Piece& piece : pieces) mover_.move(piece.ready, job, piece.bytes);
}

void Io::end_read(Time now, Job& job) {
    reader_.done(job.size);
    if (queues_.is_current(job)) {
        mover_.copy(now, job, data_, offset_of(job));
        ++reads;
        bytes_read += job.size;
    }
    queues_.complete(now, job);
}

bool Io::is_unreadable(std::int64_t offset, std::int64_t size) {
    return (*bad_size_ > 0 && offset < *bad_offset_ + *bad_size_ && *bad_offset_ < offset + size) ||
           random_.happens(*read_errors_);
}

void Io::write(Time now, Job& job) {
    // Data that is overwritten at once leaves whole blocks of garbage, as a stream does, and those cost no copying.
    const std::int64_t offset = offset_of(job);
    const auto [start, continues] = write_streams_.follow(offset, job.size);
    job.scattered = !continues && !write_streams_.has(offset);
    if (!continues) start = offset;
    job.moved = [this, &job](Time landed, std::int64_t bytes) {
        buffer_.fill(landed, bytes, job.scattered, job.followed);
        if (job.left == 0) end_write(landed, job);
    };
    later(run_firmware(now, *write_command_, job.followed) + *write_latency_ + (continues ? Time{} : *lookup_), job,
          [this, &job](Time then) {
              admissions_.push() = {&job, job.size};
              admit(then);
          });
}

void Io::admit(Time now) {
    while (!admissions_.empty()) {
        Admission& next = admissions_.front();
        const std::int64_t bytes = std::min(next.bytes, WriteBuffer::largest_piece);
        if (!buffer_.reserve(now, bytes)) return;
        mover_.move(now, *next.job, bytes);
        if ((next.bytes -= bytes) == 0) admissions_.pop();
    }
}

void Io::end_write(Time now, Job& job) {
    if (!queues_.is_current(job)) return queues_.fail(now, job, Status::aborted);
    if (random_.happens(*write_errors_)) return fail_on_media(now, job, Status::write_fault);
    mover_.copy(now, job, data_, offset_of(job));
    ++writes;
    bytes_written += job.size;
    if (*early_ && cache_enabled && (job.command.cdw12 & force_unit_access) == 0) return queues_.complete(now, job);
    complete_durably(now, job);
}

void Io::write_zeroes(Time now, Job& job) {
    if (!is_inside(job.command.first_block(), job.command.blocks())) return refuse_range(now, job);
    later(run_firmware(now, *write_command_ + *unmap_), job, [this, &job](Time then) {
        unmap(job, {0, static_cast<std::uint32_t>(job.command.blocks()), job.command.first_block()});
        queues_.complete(then, job);
    });
}

void Io::manage_dataset(Time now, Job& job) {
    const std::int64_t ranges = (job.command.cdw10 & 0xFF) + 1;
    job.then = [this, &job, ranges](Time located) {
        job.then = [this, &job, ranges](Time landed) {
            later(run_firmware(landed, *write_command_ + *unmap_ * ranges), job,
                  [this, &job](Time then) { trim(then, job); });
        };
        mover_.move_all(located, job);
    };
    mover_.locate(now, job, ranges * std::int64_t{sizeof(Range)}, false);
}

void Io::trim(Time now, Job& job) {
    std::vector<Range> ranges(job.size / sizeof(Range));
    mover_.copy(now, job, scratch_, 0);
    scratch_.read(0, bytes_of(std::span(ranges)));
    if (!std::ranges::all_of(ranges, [&](const Range& range) { return is_inside(range.first_block, range.blocks); }))
        return refuse_range(now, job);
    // Without that bit the ranges are only hints.
    if ((job.command.cdw11 & deallocate) != 0) {
        for (const Range& range : ranges) unmap(job, range);
    }
    queues_.complete(now, job);
}

void Io::unmap(const Job& job, const Range& range) {
    if (!queues_.is_current(job)) return;
    ++trims_;
    data_.clear(range.first_block * *traits_.block, range.blocks * *traits_.block);
}

void Io::fail_on_media(Time now, Job& job, Status status) {
    ++media_errors;
    media_error_.raise(now, [&] {
        return fmt::format("A {} of {} at byte {} got the status {}, because of {}. Set that to 0 for a sound drive.",
                           job.to_host ? "read" : "write", format_size(job.size), offset_of(job), describe(status),
                           !job.to_host        ? write_errors_.path()
                           : *read_errors_ > 0 ? read_errors_.path()
                                               : bad_size_.path());
    });
    queues_.fail(now, job, status);
}

void Io::refuse_range(Time now, Job& job) {
    queues_.refuse(now, job, Status::out_of_range, "its blocks go beyond the end of the drive; stay below NSZE");
}

}  // namespace twinbed::nvme
