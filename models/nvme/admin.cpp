#include "models/nvme/admin.h"

namespace twinbed::nvme {
namespace {

constexpr Time coalescing_step = 100_us;

int queue_id(const Job& job) { return static_cast<int>(job.command.cdw10 & 0xFFFF); }
int queue_size(const Job& job) { return static_cast<int>(job.command.cdw10 >> 16) + 1; }
std::uint8_t selector(const Job& job) { return job.command.cdw10 & 0xFF; }

}  // namespace

Admin::Admin(Scope* ssd, const Traits& traits, Queues& queues, Mover& mover, Io& io)
    : Scope(ssd), traits_(traits), queues_(queues), mover_(mover), io_(io) {}

void Admin::execute(Time now, Job& job) { later_.add(now + *command_time_, &job); }

void Admin::reset(Time now) {
    for (Job* job : std::exchange(event_requests_, {})) queues_.fail(now, *job, Status::aborted);
    event_.reset();
    errors_masked_ = false;
    arbitration_ = 0;
    io_.cache_enabled = true;
}

void Admin::dispatch(Time now, Job& job) {
    constexpr std::uint32_t not_aborted = 1;
    if (!queues_.is_current(job)) return queues_.fail(now, job, Status::aborted);
    switch (job.command.opcode) {
        case admin_opcode::create_sq: return create_submission(now, job);
        case admin_opcode::create_cq: return create_completions(now, job);
        case admin_opcode::delete_sq: return delete_submission(now, job);
        case admin_opcode::delete_cq: return delete_completions(now, job);
        case admin_opcode::identify: return identify(now, job);
        case admin_opcode::get_log: return get_log(now, job);
        case admin_opcode::set_features: return set_feature(now, job);
        case admin_opcode::get_features: return get_feature(now, job);
        case admin_opcode::async_event: return request_event(now, job);
        case admin_opcode::abort: return queues_.complete(now, job, not_aborted);
        default:
            return queues_.refuse(now, job, Status::invalid_opcode,
                                  "the drive has no such admin command; check the opcode, and the queue");
    }
}

/// Refuses the job if it does not.
bool Admin::accepts_queue(Time now, Job& job, bool exists) {
    const auto refuse = [&](Status status, const char* why) {
        queues_.refuse(now, job, status, why);
        return false;
    };
    if (exists || queue_id(job) > *traits_.queues)
        return refuse(Status::invalid_queue_id,
                      "its queue id is taken or too high; use a free one, from 1 to the number of queues");
    if (queue_size(job) < 2 || queue_size(job) > *traits_.entries)
        return refuse(Status::invalid_queue_size, "of the queue's size; give it from 2 to CAP.MQES + 1 entries");
    if (!entry_sizes_set)
        return refuse(Status::invalid_queue_size, "of the size of its entries; set CC.IOSQES to 6 and CC.IOCQES to 4");
    if ((job.command.cdw11 & contiguous) == 0)
        return refuse(Status::invalid_field, "queues must be contiguous; set bit 0 of CDW11");
    if (job.command.prp1 % mover_.page_size != 0)
        return refuse(Status::invalid_prp_offset, "the queue is misaligned; start it at a page");
    return true;
}

void Admin::create_submission(Time now, Job& job) {
    const auto completion_queue = static_cast<int>(job.command.cdw11 >> 16);
    if (!accepts_queue(now, job, queues_.submission(queue_id(job)) != nullptr)) return;
    if (completion_queue == 0 || !queues_.completions(completion_queue))
        return queues_.refuse(now, job, Status::invalid_cq, "it names no I/O completion queue; create that first");
    queues_.add_submission(queue_id(job), job.command.prp1, queue_size(job), completion_queue);
    queues_.complete(now, job);
}

void Admin::create_completions(Time now, Job& job) {
    const int vector = (job.command.cdw11 & interrupts_on) != 0 ? static_cast<int>(job.command.cdw11 >> 16) : -1;
    if (!accepts_queue(now, job, queues_.completions(queue_id(job)) != nullptr)) return;
    if (vector >= queues_.vector_count())
        return queues_.refuse(now, job, Status::invalid_vector,
                              "the MSI-X table has no such vector; use one up to the number of queues");
    queues_.add_completions(queue_id(job), job.command.prp1, queue_size(job), vector);
    queues_.complete(now, job);
}

void Admin::delete_submission(Time now, Job& job) {
    const Queues::Submission* queue = queues_.submission(queue_id(job));
    if (queue_id(job) == 0 || !queue || queue->deletion)
        return queues_.refuse(now, job, Status::invalid_queue_id,
                              "there is no such I/O submission queue; check its id");
    queues_.delete_submission(now, queue_id(job), job);
}

void Admin::delete_completions(Time now, Job& job) {
    Queues::Completions* queue = queues_.completions(queue_id(job));
    if (queue_id(job) == 0 || !queue)
        return queues_.refuse(now, job, Status::invalid_queue_id,
                              "there is no such I/O completion queue; check its id");
    if (queues_.is_used(queue_id(job)))
        return queues_.refuse(now, job, Status::invalid_deletion,
                              "a submission queue still uses that queue; delete it first");
    *queue = {};
    queues_.complete(now, job);
}

void Admin::identify(Time now, Job& job) {
    const std::uint32_t nsid = job.command.nsid;
    const auto answer = [&](const Page& page, bool nsid_is_valid) {
        if (nsid_is_valid) return reply(now, job, page, identify_size);
        queues_.refuse(now, job, Status::invalid_namespace, "there is no such namespace; use NSID 1");
    };
    switch (selector(job)) {
        case cns::controller: return answer(identify_controller(traits_), true);
        case cns::name_space: return answer(identify_namespace(traits_), nsid == only_namespace);
        case cns::active_list: return answer(list_namespaces(nsid), nsid < all_namespaces - 1);
        case cns::descriptors: return answer(describe_namespace(traits_), nsid == only_namespace);
        default: return queues_.refuse(now, job, Status::invalid_field, "of its CNS; use 0 to 3");
    }
}

void Admin::get_log(Time now, Job& job) {
    const Command& command = job.command;
    const std::int64_t size = 4 * (std::int64_t{command.cdw11 & 0xFFFF} << 16 | command.cdw10 >> 16) + 4;
    if (size > std::min<std::int64_t>(traits_.largest_transfer(), 32_MiB))
        return queues_.refuse(now, job, Status::invalid_field, "it asks for more than one command moves; ask for less");
    switch (selector(job)) {
        case 1: errors_masked_ = false; return reply(now, job, error_log(queues_.errors()), size);
        case 2: return reply(now, job, health_log(io_, queues_.errors()), size);
        case 3: return reply(now, job, firmware_log(), size);
        default: return queues_.refuse(now, job, Status::invalid_log_page, "the drive has no such log; use 1 to 3");
    }
}

void Admin::reply(Time now, Job& job, const Page& page, std::int64_t size) {
    job.then = [this, &job, page](Time located) {
        job.then = [this, &job, page](Time landed) {
            scratch_.clear(0, identify_size);
            scratch_.write(0, page);
            mover_.copy(landed, job, scratch_, 0);
            queues_.complete(landed, job);
        };
        mover_.move_all(located, job);
    };
    mover_.locate(now, job, size, true);
}

void Admin::set_feature(Time now, Job& job) {
    const std::uint32_t value = job.command.cdw11;
    switch (selector(job)) {
        case feature::arbitration:
            arbitration_ = value;
            break;  // a limit on bursts, and the drive fetches one at a time
        case feature::coalescing:
            queues_.coalescing = {static_cast<int>(value & 0xFF) + 1, coalescing_step * (value >> 8 & 0xFF)};
            break;
        case feature::write_cache:
            if (!*traits_.volatile_cache) return refuse_feature(now, job);
            io_.cache_enabled = (value & 1) != 0;
            break;
        case feature::queue_count:
            if ((value & 0xFFFF) == 0xFFFF || value >> 16 == 0xFFFF)
                return queues_.refuse(now, job, Status::invalid_field, "it asks for 65,536 queues; ask for fewer");
            if (queues_.has_io_queues())
                return queues_.refuse(now, job, Status::sequence_error,
                                      "there are I/O queues already; set their number first");
            return queues_.complete(now, job, queue_counts());
        default: return refuse_feature(now, job);
    }
    queues_.complete(now, job);
}

void Admin::get_feature(Time now, Job& job) {
    const Queues::Coalescing& coalescing = queues_.coalescing;
    switch (selector(job)) {
        case feature::arbitration: return queues_.complete(now, job, arbitration_);
        case feature::coalescing:
            return queues_.complete(now, job, coalescing.time.ps / coalescing_step.ps << 8 | (coalescing.entries - 1));
        case feature::write_cache:
            return *traits_.volatile_cache ? queues_.complete(now, job, io_.cache_enabled ? 1 : 0)
                                           : refuse_feature(now, job);
        case feature::queue_count: return queues_.complete(now, job, queue_counts());
        default: return refuse_feature(now, job);
    }
}

void Admin::refuse_feature(Time now, Job& job) {
    queues_.refuse(now, job, Status::invalid_field,
                   "the drive has no such feature; use 1, 7, 8, or with a volatile cache 6");
}

void Admin::request_event(Time now, Job& job) {
    if (std::ssize(event_requests_) == most_event_requests)
        return queues_.refuse(now, job, Status::too_many_events, "four event requests are waiting already; send fewer");
    event_requests_.push_back(&job);
    deliver_event(now);
}

void Admin::report_error(Time now, std::uint8_t information) {
    constexpr std::uint32_t see_error_log = 1U << 16;
    if (std::exchange(errors_masked_, true)) return;
    event_ = see_error_log | information << 8;
    deliver_event(now);
}

void Admin::deliver_event(Time now) {
    if (!event_ || event_requests_.empty()) return;
    Job& request = *event_requests_.front();
    event_requests_.erase(event_requests_.begin());
    queues_.complete(now, request, *std::exchange(event_, std::nullopt));
}

}  // namespace twinbed::nvme
