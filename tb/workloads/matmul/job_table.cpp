#include "tb/workloads/matmul/job_table.h"

#include <fmt/core.h>

namespace twinbed::matmul {

using State = JobTable::Job::State;

void JobTable::add(Time arrived, const ethernet::Datagram& request) {
    const Format format = settings_.format.format();
    const Header header = format.read(request.payload, Kind::request);
    const std::span data = format.data(request.payload, header.floats);
    unfiled_.emplace_hint(unfiled_.end(), arrived,
                          Request{request.from, request.to, header, {data.begin(), data.end()}});
}

void JobTable::file_batch(Time now, nic::ReceiveKernel::Call call, Time oldest_waiting) {
    call_ = call;
    for (auto next = unfiled_.begin(); next != unfiled_.end() && next->first < oldest_waiting;
         next = unfiled_.erase(next))
        file(now, next->first, next->second);
}

void JobTable::file(Time now, Time arrived, const Request& request) {
    const Header& header = request.header;
    const Job* previous = find_previous(request.from.ip, header.total);
    const bool is_echo = previous && repeats(*previous, request);
    Job* job = find_open(request.from.ip, header.total);
    // A client that waits for its reply sends nothing but duplicates before that has begun.
    if (job && previous && job->is_only_echoes() && job->marks.at[Marks::first_request] < previous->answered &&
        previous->answered <= arrived)
        close(*std::exchange(job, nullptr));
    if (job && job->arrived[header.matrix][header.chunk]) {
        if (is_echo || repeats(*job, request)) {
            ++findings_.duplicates;
            return hear(now, arrived, *job);
        }
        if (!job->echoes[header.matrix][header.chunk]) close(*std::exchange(job, nullptr));
    }
    if (!job) {
        job = open(now, request);
        if (!job) return;
        job->began_with_echo = is_echo;
        if (is_echo) job->longest_gap = previous->longest_gap;
    }
    store(*job, request, is_echo);
    hear(now, arrived, *job);
    if (job->missing == 0 && (job->echo_count == 0 || !job->began_with_echo)) close(*job);
}

void JobTable::hear(Time now, Time arrived, Job& job) const {
    const Time before = job.marks.at[Marks::last_request];
    if (before > Time{}) job.longest_gap = std::max(job.longest_gap, arrived - before);
    job.marks.note_request(arrived);
    job.marks.note_batch(call_, now);
    job.last_progress = now;
}

void JobTable::store(Job& job, const Request& request, bool is_echo) {
    const auto [matrix, chunk, total, floats] = request.header;
    const gpu::Buffer& buffer = job.matrices[matrix];
    buffer.memory->write(buffer.place(chunk * chunk_floats_, floats, float_size), request.data);

    if (job.arrived[matrix][chunk]) {
        --job.echo_count;
    } else {
        --job.missing;
    }
    job.arrived[matrix][chunk] = true;
    job.echoes[matrix][chunk] = is_echo;
    job.echo_count += is_echo ? 1 : 0;
    findings_.duplicates += is_echo ? 1 : 0;  // until close() finds that it was needed
    if (chunk + 1 == total) job.last_floats[matrix] = floats;
}

JobTable::Job* JobTable::find_open(ethernet::IpAddress sender, std::int64_t chunks) {
    const auto found = std::find_if(jobs_.rbegin(), jobs_.rend(), [&](const Job& job) {
        return job.state == State::open && job.request.from.ip == sender && job.chunks == chunks;
    });
    return found == jobs_.rend() ? nullptr : &*found;
}

const JobTable::Job* JobTable::find_previous(ethernet::IpAddress sender, std::int64_t chunks) const {
    const auto found = std::find_if(jobs_.rbegin(), jobs_.rend(), [&](const Job& job) {
        return job.state != State::open && job.missing == 0 && job.request.from.ip == sender && job.chunks == chunks;
    });
    return found == jobs_.rend() ? nullptr : &*found;
}

bool JobTable::repeats(const Job& job, const Request& request) {
    const auto [matrix, chunk, total, floats] = request.header;
    if (chunk + 1 == total && floats != job.last_floats[matrix]) return false;
    const gpu::Buffer& buffer = job.matrices[matrix];
    stored_.resize(request.data.size());
    buffer.memory->read(buffer.place(chunk * chunk_floats_, floats, float_size), stored_);
    return stored_ == request.data;
}

JobTable::Job* JobTable::open(Time now, const Request& request) {
    constexpr std::size_t most_jobs = 256;
    const std::int64_t size = request.header.total * chunk_floats_ * float_size;
    const std::optional<gpu::Buffer> all = jobs_.size() < most_jobs ? gpu_.try_allocate(3 * size) : std::nullopt;
    if (!all) {
        findings_.full.raise(now, [&] {
            return fmt::format(
                "Requests were ignored, because {} jobs were waiting, or the memory of {} was full. Send fewer or "
                "smaller jobs at once.",
                most_jobs, gpu_.path());
        });
        return nullptr;
    }
    const auto third = [&](std::int64_t number) {
        return gpu::Buffer{all->memory, all->address + number * size, size};
    };
    return &jobs_.emplace_back(
        Job{{request.from, request.to, {}}, request.header.total, {third(0), third(1), third(2)}});
}

/// Nothing but echoes is the same job again only if it came after the reply, and most of it did come.
void JobTable::close(Job& job) {
    const Job* previous = find_previous(job.request.from.ip, job.chunks);
    const bool came_early = previous && job.marks.at[Marks::first_request] < previous->answered;
    if (job.is_only_echoes() && (came_early || job.missing >= job.chunks)) return remove(job);
    findings_.duplicates += -job.echo_count;
    job.state = State::closed;
    closed_.push_back(&job);
    ++closed_count_;
}

/// A job that is whole and still open began with echoes. It waits until its sender has paused for longer than usual,
/// because the chunks that replace them may yet come.
Time JobTable::due(const Job& job) const {
    const Time pause = *settings_.kernel.window + job.longest_gap * 2;
    return job.last_progress + (job.missing > 0 ? *settings_.timeout : std::min(pause, *settings_.timeout));
}

Time JobTable::next_due() const {
    Time earliest = Time::never();
    for (const Job& job : jobs_) {
        if (job.state == State::open) earliest = std::min(earliest, due(job));
    }
    return earliest;
}

void JobTable::close_silent(Time now) {
    for (auto job = jobs_.begin(); job != jobs_.end();) {
        Job& one = *job++;
        if (one.state == State::open && due(one) <= now) close(one);
    }
}

JobTable::Job& JobTable::take_closed() {
    Job& job = *closed_.front();
    closed_.pop_front();
    return job;
}

std::int64_t JobTable::side_of(const Job& job, MatrixId matrix) const {
    return matmul::side_of((job.chunks - 1) * chunk_floats_ + job.last_floats[matrix]);
}

void JobTable::answer(Time now, Job& job) {
    const auto earlier =
        std::find_if(jobs_.begin(), jobs_.end(), [](const Job& one) { return one.state == State::answered; });
    if (earlier != jobs_.end()) remove(*earlier);
    job.state = State::answered;
    job.answered = now;
}

void JobTable::remove(const Job& job) {
    gpu_.free(job.matrices.front());
    jobs_.remove_if([&](const Job& one) { return &one == &job; });
}

}  // namespace twinbed::matmul
