#include "models/nvme/mover.h"

#include <algorithm>

namespace twinbed::nvme {
namespace {

constexpr std::int64_t prp_size = 8;

pcie::Request request_for(const Job& job, const Job::Segment& segment) {
    return {job.to_host ? pcie::Command::write : pcie::Command::read, segment.address, segment.size};
}

}  // namespace

Mover::Mover(Scope* ssd, pcie::Requester& bus, Queues& queues) : Scope(ssd), bus_(bus), queues_(queues) {}

void Mover::locate(Time now, Job& job, std::int64_t size, bool to_host) {
    const Command& command = job.command;
    job.size = job.left = size;
    job.to_host = to_host;
    job.segments.clear();
    job.segment = 0;
    job.into_segment = 0;
    if (command.prp1 % 4 != 0) return refuse_offset(now, job);
    add_page(job, command.prp1);
    if (job.left > page_size)
        return command.prp2 % prp_size == 0 ? fetch_list(now, job, command.prp2) : refuse_offset(now, job);
    if (job.left > 0) {
        if (into_page(command.prp2) != 0) return refuse_offset(now, job);
        add_page(job, command.prp2);
    }
    check_reach(now, job);
}

void Mover::add_page(Job& job, std::uint64_t address) const {
    const std::int64_t size = std::min(job.left, page_size - into_page(address));
    job.left -= size;
    if (!job.segments.empty() && job.segments.back().address + job.segments.back().size == address) {
        job.segments.back().size += size;
    } else {
        job.segments.push_back({address, size});
    }
}

void Mover::fetch_list(Time now, Job& job, std::uint64_t address) {
    const std::int64_t pages = divide_up(job.left, page_size);
    const std::int64_t entries = std::min(pages, (page_size - into_page(address)) / prp_size);
    lists_.push() = {&job, address, entries, entries < pages};
    list_fetcher_.start(now, {{pcie::Command::read, address, entries * prp_size}});
}

void Mover::land_list(Time now) {
    const List list = lists_.take();
    Job& job = *list.job;
    if (!queues_.is_current(job)) return queues_.fail(now, job, Status::aborted);
    entries_.resize(list.entries);
    if (!bus_.read(now, list.address, bytes_of(std::span(entries_))))
        return queues_.refuse(now, job, Status::transfer_error, "its PRP list cannot be read; put it in pinned memory");
    if (std::ranges::any_of(entries_, [&](std::uint64_t entry) { return into_page(entry) != 0; }))
        return refuse_offset(now, job);
    for (const std::uint64_t entry : std::span(entries_).first(list.entries - (list.chains ? 1 : 0)))
        add_page(job, entry);
    list.chains ? fetch_list(now, job, entries_.back()) : check_reach(now, job);
}

void Mover::check_reach(Time now, Job& job) {
    const auto is_whole = [&](const Job::Segment& segment) { return bus_.can_reach(request_for(job, segment)); };
    if (!std::ranges::all_of(job.segments, is_whole)) {
        split_into_pages(job);  // pages that follow each other may still belong to different buffers
        const auto arrives = [&](const Job::Segment& segment) {
            return bus_.reach(now, request_for(job, segment)) != nullptr;
        };
        if (!std::ranges::all_of(job.segments, arrives))
            return queues_.refuse(
                now, job, Status::transfer_error,
                "the drive cannot reach its data; use pinned memory, or a mapped BAR that it has a route to");
    }
    job.left = job.size;
    job.followed = bus_.is_followed(request_for(job, job.segments.front()));
    job.go_on(now);
}

void Mover::split_into_pages(Job& job) const {
    for (Job::Segment rest : std::exchange(job.segments, {})) {
        while (rest.size > 0) {
            const std::int64_t size = std::min(rest.size, page_size - into_page(rest.address));
            job.segments.push_back({rest.address, size});
            rest = {rest.address + size, rest.size - size};
        }
    }
}

void Mover::refuse_offset(Time now, Job& job) {
    queues_.refuse(now, job, Status::invalid_prp_offset,
                   "a PRP is misaligned; align the first to 4 bytes, a list to 8, and all others to a page");
}

void Mover::move_all(Time now, Job& job) {
    job.moved = [&job](Time landed, std::int64_t /*bytes*/) {
        if (job.left == 0) job.go_on(landed);
    };
    move(now, job, job.size);
}

void Mover::copy(Time now, const Job& job, SparseMemory& own, std::uint64_t address) {
    if (!queues_.is_current(job)) return;
    for (const Job::Segment& segment : job.segments) {
        if (job.to_host) {
            bus_.write(now, segment.address, own, address, segment.size);
        } else {
            bus_.read(now, segment.address, own, address, segment.size);
        }
        address += segment.size;
    }
}

Mover::Lane::Lane(Mover* mover, const std::string& name, const std::string& way, ByteRate usual_rate,
                  pcie::Command command)
    : rate_(mover, name + "_rate", usual_rate, "The most data that the controller moves " + way + ", whatever the link",
            between(1_MBps, 1'000'000_MBps), Origin::fitted),
      path_(mover, name + "_path", "The controller's data path " + way, rate_->value),
      command_(command),
      channel_(mover, mover->bus_, {[this](Time now) { land(now); }, [this](Time now) { start_next(now); }}) {
    channel_.limit(path_);
}

void Mover::Lane::add(Time now, Piece piece) {
    if (!waiting_.empty() && waiting_.back().job == piece.job) {
        waiting_.back().bytes += piece.bytes;
    } else {
        waiting_.push() = piece;
    }
    if (!busy_) start_next(now);
}

void Mover::Lane::start_next(Time now) {
    busy_ = !waiting_.empty();
    if (!busy_) return;
    Job& job = *waiting_.front().job;
    const Job::Segment& segment = job.segments[job.segment];
    const std::int64_t bytes = std::min(waiting_.front().bytes, segment.size - job.into_segment);
    under_way_.push() = {&job, bytes};
    channel_.start(now, {{command_, segment.address + job.into_segment, bytes}});
    if ((waiting_.front().bytes -= bytes) == 0) waiting_.pop();
    if ((job.into_segment += bytes) < segment.size) return;
    ++job.segment;
    job.into_segment = 0;
}

void Mover::Lane::land(Time now) {
    const Piece piece = under_way_.take();
    piece.job->left -= piece.bytes;
    piece.job->moved(now, piece.bytes);
}

}  // namespace twinbed::nvme
