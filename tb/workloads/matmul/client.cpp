#include <list>

#include <fmt/core.h>

#include "models/blas/blas.h"
#include "models/core/interrupt.h"
#include "models/core/sparse_memory.h"
#include "models/core/track.h"
#include "tb/workloads/gpu/matrices.h"
#include "tb/workloads/host.h"
#include "tb/workloads/matmul/check.h"
#include "tb/workloads/matmul/requests.h"

namespace twinbed::matmul {
namespace {

/// Sends jobs from a tester, files the chunks of each reply, and checks the product.
class Client final : public Measurement {
public:
    using Measurement::Measurement;

private:
    /// A job that has been sent.
    struct Pending {
        Requests::Job job;
        std::int64_t number;
        Time start;
        std::vector<bool> arrived;
        std::int64_t missing;
        std::vector<float> first_elements{};  // of each chunk of C, where replies have to be told apart
        std::vector<float> reply{};
        Time end{};
    };

    Param<int> n{this, "n", 120, "Rows and columns of each matrix", between<int>(1, largest_n)};
    Param<int> jobs{this, "jobs", 1, "Products to ask for", between(1, 1'000'000)};
    Param<Time> interval{this, "interval", 0_s, "From the start of one job to the next; 0 to wait for each reply",
                         between(0_s, 3600_s)};
    Param<Time> timeout{
        this,          "timeout", 30_s, "The silence after which it gives a job up; 0 for never", between(0_s, 3600_s),
        Origin::source};
    Param<bool> new_ports{this, "new_ports", false, "Whether each job has source ports of its own"};
    Param<bool> checks{this, "check", true, "Whether to multiply too, and compare"};
    FormatSettings format_settings{this, "client"};
    Sending sending{this, request_port};
    Mischief mischief{this};

    Metric job_time = metric("job.time", Unit::time, "From a job's first request to its last reply; the mean");
    Metric completed = metric("jobs.completed", Unit::count, "Jobs whose whole reply came");
    Metric correct = metric("result.correct", Unit::count, "1 if every job's product came and was right");
    Scope& report = add_part("client");
    Finding wrong{&report, "wrong-product", "A reply was not A x B"};
    Finding gave_up{&report, "no-reply", "A reply, or a part of it, did not come in time"};
    Finding malformed{&report, "malformed-reply", "A packet for the reply port was no chunk of the product"};
    WorkingTime working{this};
    Track track{&report, "job", "What the client is doing"};

    Format format = format_settings.format();
    std::unique_ptr<Requests> requests;
    std::list<Pending> pending;
    Time last_heard;
    std::int64_t answering = 0;  // the job whose chunk came last
    std::int64_t done = 0;
    Time total_time;

    void prepare() override {
        sending.prepare(*lab);
        if (*checks) {
            blas::load(blas::Library::openblas);
            constexpr std::int64_t copies = 8;  // of a matrix, between client and server
            n.blamed_for([&] { gpu::require_real_memory(copies * float_size * *n * *n); });
        }
        if (*mischief.pad && side_of(format.chunks_of(*n) * format.chunk_floats) != *n)
            mischief.pad.refuse(fmt::format("with padding, the server would not find that N is {}; turn it off", *n));
        if (*mischief.withhold >= 2 * format.chunks_of(*n))
            mischief.withhold.refuse(
                fmt::format("a job has packets 0 to {}; choose one", 2 * format.chunks_of(*n) - 1));
        sending.tester().listen([this](Time now, std::span<const std::uint8_t> frame) { receive(now, frame); });
    }

    void run() override {
        Host& host = lab->host();
        for (int number = 0; number < *jobs && !host.stopping(); ++number) {
            const Time start = Simulation::now();
            send(number);
            const bool waits = *interval == Time{} || number + 1 == *jobs;
            collect(waits ? Time::never() : start + *interval);
        }
        track.end(Simulation::now());
        if (!pending.empty()) working.add(pending.front().start, Simulation::now());
        completed.set(done);
        if (done > 0) job_time.set(total_time.seconds() / static_cast<double>(done));
        if (*checks && (wrong.count() > 0 || !interrupt_requested())) correct.set(done == *jobs && wrong.count() == 0);
    }

    void send(int number) {
        const Requests::Job job{named(fmt::format("job {}", number)), *n, number == 0,
                                *new_ports ? std::int64_t{number} * sending.flows() : 0};
        const std::int64_t chunks = format.chunks_of(*n);
        requests = std::make_unique<Requests>(sending, format, mischief, job);
        pending.push_back({job, number + 1, Simulation::now(), std::vector<bool>(chunks), chunks});
        if (*checks && *interval > Time{}) pending.back().first_elements = requests->first_elements_of_reply();
        track.begin(Simulation::now(), "send A and B");
        if (sending.send(lab->host(), *requests, requests->count())) requests.reset();
        last_heard = Simulation::now();
        track.begin(Simulation::now(), "wait for C");
    }

    /// Deals with replies until a time, or with no such time until no job is left.
    void collect(Time until) {
        Host& host = lab->host();
        const auto explain = [&] {
            return fmt::format("The client waits for {} of C, for job {}", list_missing(pending.front().arrived),
                               pending.front().number);
        };
        const auto is_whole = [&] { return std::ranges::count(pending, 0, &Pending::missing) > 0; };
        while (!host.stopping() && Simulation::now() < until && (!pending.empty() || until != Time::never())) {
            host.wait_until({report.path(), explain}, is_whole, &sending.tester().changed, std::min(until, deadline()));
            if (const auto whole = std::ranges::find(pending, 0, &Pending::missing); whole != pending.end()) {
                finish(*whole);
                pending.erase(whole);
            } else if (Simulation::now() >= deadline()) {
                give_up(pending.front());
                pending.pop_front();
            }
        }
    }

    Time deadline() const { return pending.empty() || *timeout == Time{} ? Time::never() : last_heard + *timeout; }

    void receive(Time now, std::span<const std::uint8_t> frame) {
        const std::optional<ethernet::Datagram> datagram = ethernet::read_datagram(frame);
        if (!datagram || datagram->to.port != reply_port || datagram->to.ip != sending.tester().ip()) return;
        const auto job = std::ranges::find_if(pending, [](const Pending& one) { return one.missing > 0; });
        if (job == pending.end()) return;
        last_heard = now;
        // The length of the datagram counts, because one server's chunk_size does not.
        const Header header = format.read(datagram->payload, Kind::reply);
        const std::span data = format.data(datagram->payload, format.chunk_floats);
        if (header.matrix != matrix_c || header.total != job->arrived.size() || header.chunk >= header.total ||
            std::ssize(data) != format.floats_in(header.chunk, *n) * float_size) {
            return malformed.raise(now, [&] {
                return fmt::format(
                    "A reply read as chunk {} of {} of matrix {}, with {} floats, which is no part of the product. The "
                    "server has taken another N, speaks the other dialect, or rewrote the packet while it was sent.",
                    header.chunk, header.total, header.matrix, data.size() / float_size);
            });
        }
        file(now, owner_of(*job, header.chunk, data), header.chunk, data);
    }

    /// Replies have no job id. A chunk is the oldest open job's, unless it starts with a number of a later one.
    Pending& owner_of(Pending& oldest, std::int64_t chunk, std::span<const std::uint8_t> data) {
        float value = 0;
        std::memcpy(&value, data.data(), sizeof(value));
        const auto fits = [&](const Pending& job) {
            return job.missing > 0 && !job.first_elements.empty() &&
                   gpu::is_close(value, job.first_elements[chunk], gpu::tolerance_for(*n));
        };
        // Another job's number may be as close by chance, so the reply that is under way comes first.
        auto found =
            std::ranges::find_if(pending, [&](const Pending& job) { return job.number == answering && fits(job); });
        if (found == pending.end()) found = std::ranges::find_if(pending, fits);
        if (found == pending.end()) return oldest;
        answering = found->number;
        return *found;
    }

    void file(Time now, Pending& job, std::int64_t chunk, std::span<const std::uint8_t> data) {
        if (*checks) {
            job.reply.resize(job.job.n * job.job.n);
            copy_bytes(data, bytes_of(std::span(job.reply).subspan(chunk * format.chunk_floats)).data());
        }
        if (job.arrived[chunk]) return;
        job.arrived[chunk] = true;
        if (--job.missing > 0) return;
        job.end = now;
        sending.tester().changed.raise(now);
    }

    void finish(const Pending& job) {
        ++done;
        total_time += job.end - job.start;
        working.add(job.start, job.end);
        if (!*checks) return;
        const std::string fault =
            check_product(*n, Requests::matrix(job.job, matrix_a), Requests::matrix(job.job, matrix_b), job.reply);
        if (fault.empty() || interrupt_requested()) return;
        wrong.raise(job.end, [&] {
            return fmt::format(
                "The product of job {} is wrong: {}. See the server's findings, and that the GPU's compute is not off.",
                job.number, fault);
        });
    }

    void give_up(const Pending& job) {
        gave_up.raise(Simulation::now(), [&] {
            return fmt::format(
                "Job {} was given up after {} of silence, without {} of C. The protocol sends nothing twice, so "
                "ask again, and look for the loss among the other findings.",
                job.number, timeout.text(), list_missing(job.arrived));
        });
    }
};

const Workloads::Add<Client> client_workload{"matmul.client", "Asks the matrix service for products, and checks them"};

}  // namespace
}  // namespace twinbed::matmul
