#include <fmt/core.h>

#include "tb/workloads/matmul/job_table.h"
#include "tb/workloads/matmul/server.h"

namespace twinbed::matmul {
namespace {

/// The same design with its defects repaired. The kernel checks each request, tracks chunks across all queues, waits
/// for a free semaphore, and is never stopped. The CPU keeps its cuBLAS handle, and gives up jobs that stay incomplete.
class RepairedServer final : public Server {
public:
    using Server::Server;

private:
    // ---- On the GPU ----

    void take(Time now, int queue, const nic::Completion& completion) override {
        const std::optional<ethernet::Datagram> request = ethernet::read_datagram(rings_[queue].read(completion));
        if (!request) return ignore(now, "had a VLAN tag, IP options or a wrong length", false);
        if (const char* fault = format_.fault_of_request(request->payload))
            return ignore(now, fault, format_.is_of_other_dialect(request->payload));
        table_.add(completion.timestamp, *request);
    }

    void ignore(Time now, const char* fault, bool is_of_other_dialect) {
        findings_.malformed.raise(now, [&] {
            return fmt::format("A request {}, and was ignored. {}", fault,
                               is_of_other_dialect
                                   ? "It would be right in the other dialect: give client and server the same."
                                   : "Correct the sender.");
        });
    }

    bool end_batch(Time now, int queue, nic::ReceiveKernel::Call call) override {
        table_.file_batch(now, call, kernel_.oldest_waiting());
        if (semaphores_[queue].is_ready(published_[queue])) return false;
        gpu::Semaphores::Record record{};
        store_little<8>(record.data(), table_.closed());
        semaphores_[queue].publish(now, gpu_.poster(), published_[queue]++, record);
        return true;
    }

    // ---- On the CPU ----

    std::int64_t next_semaphore(int queue) const override { return read_[queue]; }

    void serve() override {
        while (poll(deadline())) {
            for (int queue = 0; queue < *settings_.queues; ++queue) {
                if (is_ready(queue)) read_record(queue);
            }
            if (deadline() <= Simulation::now()) {
                table_.close_silent(Simulation::now());
                announced_ = table_.closed();
            }
            for (; served_ < announced_ && !thread_.stopping(); ++served_) serve_job(table_.take_closed());
        }
    }

    void read_record(int queue) {
        thread_.work("read a record", *settings_.record_time);
        const gpu::Semaphores::Record record = semaphores_[queue].record(read_[queue]);
        announced_ = std::max(announced_, static_cast<std::int64_t>(load_little<8>(record.data())));
        semaphores_[queue].free(Simulation::now(), read_[queue]++);
    }

    void serve_job(JobTable::Job& job) {
        begin_job(job.marks);
        const std::int64_t n = table_.side_of(job, matrix_a);
        if (job.missing > 0) {
            give_up(job);
        } else if (n != table_.side_of(job, matrix_b)) {
            ignore(Simulation::now(), "completed a job whose A and B differ in size", false);
            table_.remove(job);
        } else if (multiply(job.marks, n, job.matrices)) {
            table_.answer(Simulation::now(), job);
            reply(job.marks, n, job.matrices[matrix_c], job.request);
        }
        if (!thread_.stopping()) end_job();
    }

    /// A packet that waits in a ring may be a missing one, so silence counts only once the kernel has caught up.
    Time deadline() const {
        const Time due = table_.next_due();
        const bool is_behind =
            due <= Simulation::now() && std::min(kernel_.oldest_waiting(), table_.oldest_unfiled()) <= due;
        return is_behind ? Simulation::now() + *settings_.kernel.window : due;
    }

    void give_up(const JobTable::Job& job) {
        phases_.add_unfinished(job.marks);
        const bool timed_out = Simulation::now() - job.last_progress >= *settings_.timeout;
        findings_.timed_out.raise(Simulation::now(), [&] {
            return fmt::format(
                "A job from {} was given up {}. It lacked {}, out of {} for each. The protocol sends nothing twice, so "
                "the client has to ask again.",
                ethernet::format_ip(job.request.from.ip),
                timed_out ? "after " + settings_.timeout.text() + " of silence" : "when the next one began",
                list_missing(job.arrived[matrix_a], job.arrived[matrix_b]), job.chunks);
        });
        table_.remove(job);
    }

    bool holds_requests() const override {
        return served_ < table_.closed() || table_.next_due() != Time::never() ||
               table_.oldest_unfiled() != Time::never();
    }
    std::string explain_polling() const override { return "polls for requests, and has no job open"; }

    JobTable table_{gpu_, settings_, findings_};
    std::vector<std::int64_t> published_ = std::vector<std::int64_t>(semaphores_.size());
    std::vector<std::int64_t> read_ = published_;
    std::int64_t announced_ = 0;
    std::int64_t served_ = 0;
};

}  // namespace

std::unique_ptr<Server> make_repaired_server(const Server::Context& context) {
    return std::make_unique<RepairedServer>(context);
}

}  // namespace twinbed::matmul
