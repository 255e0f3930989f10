#include "tb/workloads/fio/path.h"

namespace twinbed::fio {

DirectPath::DirectPath(const Job& job, const std::vector<nvme::File*>& files)
    : in_user_space_(job.engine == Job::Engine::spdk) {
    std::map<nvme::Drive*, nvme::QueuePair*> assigned;
    for (const nvme::File* file : files) {
        nvme::QueuePair*& queue = assigned[file->drive];
        if (!queue) queue = &file->drive->driver().assign_queue(job.polls || in_user_space_);
        queues_.push_back(queue);
    }
}

Time DirectPath::prepare(Operation& operation) {
    using Stack = nvme::Costs::Stack;
    std::optional<nvme::Outcome> early = translate(operation.call, operation.request);
    operation.is_over = early.has_value();
    if (early) {
        operation.outcome = std::move(*early);
        operation.during = operation.after = {};
        return {};
    }
    operation.interrupts = queues_[operation.io.file]->interrupt().has_value();
    const nvme::Costs costs(*operation.call.file, operation.request,
                            in_user_space_         ? Stack::user_space
                            : operation.interrupts ? Stack::interrupts
                                                   : Stack::polling);
    operation.during = costs.during;
    operation.after = costs.after;
    return costs.before;
}

void DirectPath::start(Time now, Operation& operation) {
    if (operation.is_over) return operation.done(now);
    if (!operation.request.done) {
        operation.request.done = [this, &operation](Time then) {
            operation.outcome = outcome_of(operation.call, operation.request);
            finish(then, operation);
        };
    }
    queues_[operation.io.file]->submit(now, operation.request);
}

BouncePath::BouncePath(const Job& job, const std::vector<nvme::File*>& files, gpu::Gpu& gpu,
                       const std::string& stream_name)
    : DirectPath(job, files),
      gpu_(gpu),
      stream_(gpu.stream(stream_name)),
      buffer_(gpu.allocate(job.largest_io, "a job's buffer")) {}

void BouncePath::start(Time now, Operation& operation) {
    if (operation.io.kind != Io::Kind::write) return DirectPath::start(now, operation);
    // The job has put what it writes into the host's buffer, and the copy is to bring just that.
    gpu_.memory().copy(buffer_.address, operation.call.file->drive->machine().memory(), operation.call.address,
                       operation.call.size);
    copy(now, operation, gpu::Copy::Direction::from_device,
         [this, &operation](Time then) { DirectPath::start(then, operation); });
}

void BouncePath::finish(Time now, Operation& operation) {
    if (operation.io.kind != Io::Kind::read || operation.outcome.error != 0) return operation.done(now);
    const Time woken = now + *operation.call.file->drive->machine().storage_costs().wake;
    operation.interrupts = false;
    copy(woken, operation, gpu::Copy::Direction::to_device, operation.done);
}

void BouncePath::copy(Time now, Operation& operation, gpu::Copy::Direction direction, std::function<void(Time)> then) {
    const gpu::Copy whole{direction, buffer_.address, operation.call.address, operation.call.size};
    later(now + *gpu_.latencies().call, [this, whole, then = std::move(then)](Time queued) {
        stream_.copy(queued, whole, [this, then](Time landed) { later(landed + *gpu_.latencies().sync, then); });
    });
}

void BouncePath::later(Time time, std::function<void(Time)> then) {
    next_ = std::move(then);
    calendar_.add(time, 0);
}

}  // namespace twinbed::fio
