#include "models/nvme/queues.h"

#include <algorithm>

#include <fmt/core.h>

namespace twinbed::nvme {
namespace {

Register::Spec doorbells(int count, std::function<void(Time, std::size_t, std::uint64_t)> written) {
    return {.access = Register::Access::write_only,
            .bits = 16,
            .count = count,
            .stride = 8,
            .element_written = std::move(written)};
}

}  // namespace

Queues::Queues(Scope* ssd, const Traits& traits, pcie::Requester& bus, RegisterBank& bank, Handlers handlers)
    : Scope(ssd),
      bus_(bus),
      handlers_(std::move(handlers)),
      sqs_(*traits.queues + 1),
      cqs_(*traits.queues + 1),
      tails_(bank, tail_doorbell(0), "SQ_TAIL", "The doorbell of each submission queue",
             doorbells(*traits.queues + 1,
                       [this](Time now, std::size_t id, std::uint64_t tail) { write_tail(now, id, tail); })),
      heads_(bank, head_doorbell(0), "CQ_HEAD", "The doorbell of each completion queue",
             doorbells(*traits.queues + 1,
                       [this](Time now, std::size_t id, std::uint64_t head) { write_head(now, id, head); })),
      vectors_(bank, *traits.queues + 1, [this](Time now, int vector) { interrupt(now, vector); }) {}

void Queues::reset(Time now) {
    ++epoch_;
    turns_ = {};
    coalescing = {};
    vectors_.forget_pending();
    std::vector<Job*> held;
    for (Submission& queue : sqs_) {
        if (queue.deletion) held.push_back(queue.deletion);
        queue = {};
    }
    for (Completions& queue : cqs_) {
        while (!queue.waiting.empty()) held.push_back(queue.waiting.take());
        queue = {};
    }
    for (Job* job : held) release(now, *job);
}

bool Queues::is_used(int completion_queue) const {
    return std::ranges::any_of(
        sqs_, [&](const Submission& queue) { return queue.size > 0 && queue.completion_queue == completion_queue; });
}

bool Queues::has_io_queues() const {
    return std::any_of(cqs_.begin() + 1, cqs_.end(), [](const Completions& queue) { return queue.size > 0; });
}

void Queues::add_submission(int id, std::uint64_t base, int size, int completion_queue) {
    constexpr std::size_t command_ids = 65'536;
    sqs_[id] = {{base, size}, completion_queue};
    sqs_[id].ids_in_use.resize(command_ids);
}

void Queues::add_completions(int id, std::uint64_t base, int size, int vector) { cqs_[id] = {{base, size}, vector}; }

void Queues::delete_submission(Time now, int id, Job& deletion) {
    Submission& queue = sqs_[id];
    queue.tail = queue.next;
    queue.deletion = &deletion;
    if (queue.jobs == 0) end_deletion(now, queue);
}

void Queues::end_deletion(Time now, Submission& queue) { complete(now, *std::exchange(queue, {}).deletion); }

void Queues::write_tail(Time now, std::size_t id, std::uint64_t tail) {
    Submission* queue = submission(id);
    const auto place = static_cast<int>(tail);
    if (!queue || queue->deletion || place >= queue->size ||
        queue->from_head_to(place) < queue->from_head_to(queue->tail))
        return refuse_doorbell(now, "submission", id, tail, queue);
    queue->tail = place;
    if (id == 0) {
        // Admin commands need no slot, so that they get through however busy the drive is.
        while (queue->next != queue->tail) fetch_from(now, 0);
        return;
    }
    take_turn(static_cast<int>(id));
    fetch(now);
}

void Queues::write_head(Time now, std::size_t id, std::uint64_t head) {
    Completions* queue = completions(id);
    const auto place = static_cast<int>(head);
    if (!queue || place >= queue->size || queue->from_head_to(place) > queue->from_head_to(queue->tail))
        return refuse_doorbell(now, "completion", id, head, queue);
    queue->head = place;
    post_waiting(now, static_cast<int>(id));
}

void Queues::refuse_doorbell(Time now, const char* kind, std::size_t id, std::uint64_t value, const HostRing* ring) {
    // A driver cannot know of a failure yet, and that has its own finding.
    if (!handlers_.bad_doorbell(now, ring != nullptr)) return;
    bad_doorbell_.raise(now, [&] {
        if (!ring)
            return fmt::format(
                "The doorbell of {} queue {} was ignored, because there is no such queue. Wait for CSTS.RDY, and "
                "create the queue first.",
                kind, id);
        return fmt::format(
            "The value {} for the doorbell of {} queue {} was ignored, because the queue has {} entries, with its head "
            "at {} and its tail at {}. "
            "Write an index that passes neither of them.",
            value, kind, id, ring->size, ring->head, ring->tail);
    });
}

void Queues::take_turn(int id) {
    Submission& queue = sqs_[id];
    if (queue.next != queue.tail && !std::exchange(queue.has_turn, true)) turns_.push() = id;
}

void Queues::fetch(Time now) {
    while (io_jobs_ < *slots_ && !turns_.empty()) {
        const int id = turns_.take();
        sqs_[id].has_turn = false;
        if (sqs_[id].next == sqs_[id].tail) continue;  // it has been deleted
        ++io_jobs_;
        fetch_from(now, id);
        take_turn(id);
    }
}

void Queues::fetch_from(Time now, int id) {
    if (spare_.empty()) spare_.push_back(&jobs_.emplace_back());
    Job& job = *spare_.back();
    spare_.pop_back();
    job.queue = id;
    job.epoch = epoch_;
    fetching_.push() = &job;
    in_progress_.add(now, 1);
    Submission& queue = sqs_[id];
    ++queue.jobs;
    fetcher_.start(now, {{pcie::Command::read, queue.base + queue.next * sizeof(Command), sizeof(Command)}});
    queue.next = queue.after(queue.next);
}

void Queues::land_command(Time now) {
    Job& job = *fetching_.take();
    Submission& queue = sqs_[job.queue];
    if (is_current(job) && !bus_.read(now, queue.base + queue.head * sizeof(Command), wire_bytes(job.command)))
        handlers_.fatal(now, fmt::format("it cannot read submission queue {} at {:#x}", job.queue, queue.base));
    if (!is_current(job)) return release(now, job);
    ++commands_;
    queue.head = queue.after(queue.head);
    job.holds_id = !queue.ids_in_use[job.command.id];
    queue.ids_in_use[job.command.id] = true;
    if (!job.holds_id)
        return refuse(now, job, Status::id_conflict,
                      "another command in its queue has the same id; wait until that has completed");
    if (job.command.flags != 0)
        return refuse(now, job, Status::invalid_field, "the drive has neither fused commands nor SGLs; clear byte 1");
    handlers_.execute(now, job);
}

void Queues::refuse(Time now, Job& job, Status status, const char* why) {
    if (is_current(job)) {
        bad_command_.raise(now, [&] {
            return fmt::format("The command with opcode {:#04x} in queue {} got the status {}, because {}.",
                               job.command.opcode, job.queue, describe(status), why);
        });
    }
    fail(now, job, status);
}

void Queues::fail(Time now, Job& job, Status status) {
    if (!is_current(job)) return release(now, job);
    ++failures_;
    errors_ = {
        *failures_,
        {.sq_id = static_cast<std::uint16_t>(job.queue), .id = job.command.id, .status_word = status_word(status)}};
    finish(now, job, status, 0);
}

void Queues::finish(Time now, Job& job, Status status, std::uint32_t result) {
    if (!is_current(job)) return release(now, job);
    job.status = status;
    job.result = result;
    const int id = sqs_[job.queue].completion_queue;
    cqs_[id].waiting.push() = &job;
    post_waiting(now, id);
}

void Queues::post_waiting(Time now, int id) {
    Completions& queue = cqs_[id];
    while (!queue.waiting.empty() && queue.after(queue.tail) != queue.head) {
        Job& job = *queue.waiting.take();
        Submission& source = sqs_[job.queue];
        const Completion entry{
            .result = job.result,
            .sq_head = static_cast<std::uint16_t>(source.head),
            .sq_id = static_cast<std::uint16_t>(job.queue),
            .id = job.command.id,
            .status_word = static_cast<std::uint16_t>(status_word(job.status) | (queue.phase ? 1 : 0))};
        send(now, {epoch_, queue.base + queue.tail * sizeof entry, entry, announce(now, id)});
        queue.tail = queue.after(queue.tail);
        if (queue.tail == 0) queue.phase = !queue.phase;
        if (job.holds_id) source.ids_in_use[job.command.id] = false;
        release(now, job);
        if (--source.jobs == 0 && source.deletion) end_deletion(now, source);
    }
}

/// The interrupt that follows a completion, unless it waits for more of them.
std::optional<Vectors::Message> Queues::announce(Time now, int id) {
    Completions& queue = cqs_[id];
    if (queue.vector < 0) return std::nullopt;
    if (id == 0 || coalescing.time == Time{} || ++queue.unannounced >= coalescing.entries) {
        queue.unannounced = 0;
        return vectors_.raise(queue.vector);
    }
    if (queue.unannounced == 1) announcements_.add(queue.announce_by = now + coalescing.time, id);
    return std::nullopt;
}

void Queues::end_coalescing(Time now, int id) {
    Completions& queue = cqs_[id];
    if (now == queue.announce_by && std::exchange(queue.unannounced, 0) > 0) interrupt(now, queue.vector);
}

void Queues::interrupt(Time now, int vector) {
    if (const auto message = vectors_.raise(vector)) send(now, {epoch_, std::nullopt, {}, message});
}

/// One channel takes both, so that no interrupt overtakes a completion.
void Queues::send(Time now, const Post& post) {
    posts_.push() = post;
    const pcie::Request entry{pcie::Command::write, post.address.value_or(0),
                              post.address ? std::int64_t{sizeof post.entry} : 0};
    if (!post.message) return poster_.start(now, {entry});
    poster_.start(now, {entry, {pcie::Command::write, post.message->address, sizeof post.message->data}});
}

void Queues::land_post(Time now) {
    Post post = posts_.take();
    if (post.epoch != epoch_) return;
    if (post.address && !bus_.write(now, *post.address, wire_bytes(post.entry)))
        return handlers_.fatal(now, fmt::format("it cannot write a completion to {:#x}", *post.address));
    if (!post.message) return;
    ++interrupts_;
    bus_.write(now, post.message->address, wire_bytes(post.message->data));
}

void Queues::release(Time now, Job& job) {
    in_progress_.add(now, -1);
    spare_.push_back(&job);
    if (job.queue == 0) return;
    --io_jobs_;
    fetch(now);
}

std::string Queues::waiting_for() const {
    const auto full = std::ranges::find_if(cqs_, [](const Completions& queue) { return !queue.waiting.empty(); });
    if (full == cqs_.end()) return {};
    return fmt::format("waits for the head doorbell of completion queue {}, which is full", full - cqs_.begin());
}

}  // namespace twinbed::nvme
