#include "tb/workloads/matmul/job_table.h"

namespace twinbed::matmul {

JobTable::Outcome JobTable::store(Time now, Time arrived, const ethernet::Datagram& request) {
    const Header header = format_.read(request.payload, Kind::request);
    const std::span data = format_.data(request.payload, header.floats);
    Job* chosen = nullptr;
    for (Job& job : jobs_) {
        if (job.request.from.ip != request.from.ip || job.chunks != header.total) continue;
        if (!job.arrived[header.matrix][header.chunk]) {
            chosen = &job;
            break;
        }
        if (arrived < job.answered && repeats(job, header, data)) return Outcome::duplicate;
    }
    if (!chosen) chosen = open(request, header.total);
    if (!chosen) return Outcome::no_room;

    const gpu::Buffer& matrix = chosen->matrices[header.matrix];
    matrix.memory->write(matrix.place(header.chunk * format_.chunk_floats, header.floats, float_size), data);
    chosen->arrived[header.matrix][header.chunk] = true;
    chosen->floats[header.matrix] += header.floats;
    chosen->marks.note_request(arrived);
    chosen->last_progress = now;
    if (--chosen->missing == 0) whole_.push_back(chosen);
    return Outcome::stored;
}

bool JobTable::repeats(const Job& job, const Header& header, std::span<const std::uint8_t> data) {
    const gpu::Buffer& matrix = job.matrices[header.matrix];
    stored_.resize(data.size());
    matrix.memory->read(matrix.place(header.chunk * format_.chunk_floats, header.floats, float_size), stored_);
    return std::ranges::equal(stored_, data);
}

JobTable::Job* JobTable::open(const ethernet::Datagram& request, std::int64_t chunks) {
    constexpr std::size_t most_jobs = 256;
    if (jobs_.size() == most_jobs) return nullptr;
    const std::int64_t size = chunks * format_.chunk_floats * float_size;
    const std::optional<gpu::Buffer> all = gpu_.try_allocate(3 * size);
    if (!all) return nullptr;
    const auto third = [&](std::int64_t number) {
        return gpu::Buffer{all->memory, all->address + number * size, size};
    };
    return &jobs_.emplace_back(Job{{request.from, request.to, {}},
                                   chunks,
                                   {third(0), third(1), third(2)},
                                   {std::vector<bool>(chunks), std::vector<bool>(chunks)}});
}

std::int64_t JobTable::announce(Time collected, Time now) {
    for (; announced_ - taken_ < std::ssize(whole_); ++announced_)
        whole_[announced_ - taken_]->marks.note_batch(collected, now);
    return announced_;
}

JobTable::Job& JobTable::take_announced() {
    Job& job = *whole_.front();
    whole_.pop_front();
    ++taken_;
    return job;
}

JobTable::Job* JobTable::most_silent() {
    Job* found = nullptr;
    for (Job& job : jobs_) {
        if (job.missing > 0 && (!found || job.last_progress < found->last_progress)) found = &job;
    }
    return found;
}

void JobTable::answer(Time now, Job& job) {
    const auto earlier =
        std::find_if(jobs_.begin(), jobs_.end(), [](const Job& one) { return one.answered != Time::never(); });
    if (earlier != jobs_.end()) remove(*earlier);
    job.answered = now;
}

void JobTable::remove(const Job& job) {
    gpu_.free(job.matrices.front());
    jobs_.remove_if([&](const Job& one) { return &one == &job; });
}

}  // namespace twinbed::matmul
