#include "tb/workloads/nvme/queue_pair.h"

namespace twinbed::nvme {
namespace {

std::uint64_t pin(host::Machine& machine, std::int64_t size) {
    return machine.allocate(size, host::Machine::Pages::pinned);
}

std::uint8_t opcode_of(Request::Kind kind) {
    constexpr std::array opcodes{io_opcode::read, io_opcode::write, io_opcode::dataset_management,
                                 io_opcode::write_zeroes, io_opcode::flush};
    return opcodes.at(static_cast<std::size_t>(kind));
}

}  // namespace

QueuePair::QueuePair(Context context, int id, int most_entries, bool polled)
    : context_(std::move(context)),
      memory_(context_.machine.memory()),
      id_(id),
      slots_(most_entries),
      submissions_(pin(context_.machine, most_entries * std::int64_t{sizeof(Command)})),
      completions_(pin(context_.machine, most_entries * std::int64_t{sizeof(Completion)})),
      pages_(pin(context_.machine, most_entries * smallest_page)) {
    if (polled) {
        memory_.watch(completions_, most_entries * std::int64_t{sizeof(Completion)}, [this](Time now) { reap(now); });
    } else {
        interrupt_ = context_.machine.interrupts().add([this](Time now) { reap(now); });
    }
}

void QueuePair::submit(Time now, Request& request) {
    request.status = Status::success;
    request.lost = state_ == State::abandoned;
    request.sent = request.commands_open = 0;
    request.all_sent = false;
    // A drive without a volatile cache is never asked to flush.
    if (request.lost || (request.kind == Request::Kind::flush && !context_.geometry.volatile_cache))
        return request.done(now);
    waiting_.push() = &request;
    send_waiting(now);
}

void QueuePair::send_waiting(Time now) {
    if (state_ != State::open || waiting_.empty() || free_ids_.empty()) return;
    while (!waiting_.empty() && !free_ids_.empty()) {
        const std::uint16_t id = free_ids_.back();
        free_ids_.pop_back();
        Request& request = *waiting_.front();
        push(now, slots_[id] = {&request, next_command(request, id), now, 0});
        ++request.commands_open;
        if (request.all_sent) waiting_.pop();
    }
    ring(now, tail_doorbell(id_), tail_);
    context_.commands_sent(now);
}

Command QueuePair::next_command(Request& request, std::uint16_t id) {
    const Geometry& geometry = context_.geometry;
    const std::int64_t size = geometry.command_size(request, request.sent);
    const std::uint64_t first = (request.offset + request.sent) >> geometry.block_shift;
    const auto blocks = static_cast<std::uint32_t>(size >> geometry.block_shift);
    const bool is_raw = request.kind == Request::Kind::raw;
    Command command = is_raw ? request.raw : Command{.opcode = opcode_of(request.kind), .nsid = only_namespace};
    command.id = id;
    if (request.kind == Request::Kind::trim) {
        Range range{0, blocks, first};
        memory_.write(command.prp1 = page_of(id), wire_bytes(range));
        command.cdw11 = deallocate;
    } else if (!is_raw && size > 0) {
        command.cdw10 = first;
        command.cdw11 = first >> 32;
        command.cdw12 = (blocks - 1) | (request.durable && geometry.volatile_cache ? force_unit_access : 0);
    }
    if (request.moves_data() || (is_raw && size > 0)) point_to(command, request.address + request.sent, size);
    request.sent += size;
    request.all_sent = request.sent == request.size;
    return command;
}

/// No command is so large that its list would not fit in one page.
void QueuePair::point_to(Command& command, std::uint64_t address, std::int64_t size) {
    command.prp1 = address;
    list_.clear();
    for (std::uint64_t page = (address | (smallest_page - 1)) + 1; page < address + size; page += smallest_page)
        list_.push_back(page);
    if (list_.size() == 1) command.prp2 = list_.front();
    if (list_.size() > 1) memory_.write(command.prp2 = page_of(command.id), bytes_of(std::span(list_)));
}

void QueuePair::push(Time now, Slot& slot) {
    slot.sent = now;
    ++slot.tries;
    memory_.write(submissions_ + tail_ * sizeof(Command), wire_bytes(slot.command));
    if (++tail_ == entries_) tail_ = 0;
}

void QueuePair::ring(Time now, std::uint32_t doorbell, std::uint32_t value) const {
    context_.machine.poster().post(now, context_.bar + doorbell, wire_bytes(value));
}

void QueuePair::reap(Time now) {
    const int first = head_;
    while (state_ == State::open) {
        Completion entry;
        memory_.read(completions_ + head_ * sizeof entry, wire_bytes(entry));
        if (entry.phase() != phase_) break;
        if (++head_ == entries_) {
            head_ = 0;
            phase_ = !phase_;
        }
        // Only a program that has written over the queue can make it name another command.
        if (entry.id >= slots_.size() || !slots_[entry.id].request) continue;
        Request& request = *slots_[entry.id].request;
        if (request.status == Status::success) request.status = entry.status();
        request.result = entry.result;
        end_command(now, entry.id);
    }
    if (head_ == first) return;
    ring(now, head_doorbell(id_), head_);
    send_waiting(now);
}

void QueuePair::end_command(Time now, std::uint16_t id) {
    Request& request = *std::exchange(slots_[id].request, nullptr);
    free_ids_.push_back(id);
    if (--request.commands_open == 0 && request.all_sent) request.done(now);
}

void QueuePair::give_up(Time now, Slot& slot) {
    slot.request->lost = true;
    end_command(now, slot.command.id);
}

void QueuePair::close(Time now) {
    constexpr int most_tries = 6;
    state_ = State::closed;
    for (Slot& slot : slots_) {
        if (slot.request && (slot.tries == most_tries || slot.request->kind == Request::Kind::raw)) give_up(now, slot);
    }
}

void QueuePair::open(Time now, int entries) {
    state_ = State::open;
    entries_ = entries;
    tail_ = head_ = 0;
    phase_ = true;
    memory_.clear(completions_, entries * sizeof(Completion));
    free_ids_.clear();
    for (int id = entries - 2; id >= 0; --id) slots_[id].request ? push(now, slots_[id]) : free_ids_.push_back(id);
    if (tail_ > 0) {
        ring(now, tail_doorbell(id_), tail_);
        context_.commands_sent(now);
    }
    send_waiting(now);
}

void QueuePair::abandon(Time now) {
    state_ = State::abandoned;
    for (Slot& slot : slots_) {
        if (slot.request) give_up(now, slot);
    }
    while (!waiting_.empty()) {
        Request& request = *waiting_.take();
        request.lost = true;
        request.done(now);
    }
}

Time QueuePair::oldest() const {
    Time time = Time::never();
    for (const Slot& slot : slots_) {
        if (slot.request && state_ == State::open) time = std::min(time, slot.sent);
    }
    return time;
}

}  // namespace twinbed::nvme
