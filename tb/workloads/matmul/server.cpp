#include "tb/workloads/matmul/server.h"

#include <fmt/core.h>

#include "models/gpu/kernels/sgemm.h"

namespace twinbed::matmul {

Server::Server(const Context& context)
    : settings_(context.settings),
      findings_(context.findings),
      phases_(context.phases),
      host_(context.lab.host()),
      nic_(context.lab.model<nic::Nic>(settings_.nic, "NIC")),
      gpu_(context.lab.model<gpu::Gpu>(settings_.gpu, "GPU")) {
    if (format_.frame_size(format_.chunk_floats) > nic_.longest_frame()) {
        throw InputError(fmt::format("a full chunk needs frames of {} bytes; raise {}, or shorten the chunk",
                                     format_.frame_size(format_.chunk_floats), nic_.mtu().path()));
    }
    gpu::Sgemm::load_library(gpu_.chip());
    for (int queue = 0; queue < *settings_.queues; ++queue) {
        const DmaBuffer ring =
            allocate_for_dma(gpu_.endpoint(), nullptr, *settings_.semaphores * gpu::Semaphores::spacing, "semaphores");
        semaphores_.emplace_back(*ring.memory, ring.address, *settings_.semaphores).watch([this, queue](Time now) {
            signalled_.raise(now);
            kernel_.retry(now, queue);
        });
    }
    if (*settings_.send == "none") {
        offer_products();
        return;
    }
    const Replier::Context shared{settings_, findings_, host_, nic_, gpu_, thread_, computing_};
    replier_ = *settings_.send == "gpu" ? make_send_kernel(shared) : make_cpu_replier(shared);
}

void Server::offer_products() {
    const auto is_empty = [this] { return !in_job_ && !holds_requests() && !kernel_.has_work(); };
    const auto follow = [this] {
        for (nic::ReceiveRing& ring : rings_) ring.follow(nic_);
    };
    handover_.emplace(&findings_,
                      Handover::Service{nic_, gpu_, format_, *settings_.port, *settings_.timeout, is_empty, follow});
}
void Server::open() {
    launch_receive_kernel();
    rings_.open(thread_, *settings_.port);
    if (replier_) replier_->open();
    host_.spawn([this] { serve(); });
}

bool Server::any_ready() const {
    for (int queue = 0; queue < *settings_.queues; ++queue) {
        if (is_ready(queue)) return true;
    }
    return false;
}

bool Server::poll(Time deadline) {
    thread_.wait({"poll", &signalled_, [this] { return any_ready(); }, [this] { return explain_polling(); }, deadline});
    return !thread_.stopping();
}

void Server::begin_job(Marks& marks) {
    in_job_ = true;
    marks.at[Marks::seen] = Simulation::now();
}

bool Server::multiply(Marks& marks, std::int64_t n, const std::array<gpu::Buffer, 3>& matrices) {
    const bool is_awaited = handover_ && handover_->n == n && std::exchange(handover_->is_waiting, false);
    if (is_awaited) handover_->gathered();
    // A and B came row by row, so to a column-major library both are transposed.
    sgemm_ = std::make_unique<gpu::Sgemm>(gpu::Sgemm::Shape{n, n, n, true}, matrices[matrix_a], matrices[matrix_b],
                                          is_awaited ? handover_->product : matrices[matrix_c]);
    sgemm_->followed = is_awaited;
    const Time start = Simulation::now();
    computing_.launch("sgemm", *sgemm_);
    if (!computing_.synchronize()) return false;
    const Time now = marks.at[Marks::multiplied] = Simulation::now();
    if (n < gpu::Sgemm::calibrated_from && (now - start) * 10 > now - marks.at[Marks::first_request])
        findings_.rough.raise(now, [] { return gpu::Sgemm::rough_estimate; });
    if (is_awaited) handover_->multiplied();
    return true;
}

void Server::reply(const Marks& marks, std::int64_t n, const gpu::Buffer& c, const ethernet::Datagram& request) {
    if (!replier_) return phases_.add(marks);
    account_for_reply();
    replying_ = marks;
    const std::uint16_t port = *settings_.reply_to == 0 ? request.from.port : *settings_.reply_to;
    replier_->send(
        {c, n, {request.to.mac, request.to.ip, reply_source_port}, {request.from.mac, request.from.ip, port}});
}

void Server::end_job() {
    in_job_ = false;
    ++jobs_;
    host_.note_change();
}

/// The server's thread does not learn when the NIC is done with a reply, so this is put off for as long as it can be.
void Server::account_for_reply() {
    if (!replying_) return;
    replying_->at[Marks::replied] = replier_->last_sent();
    phases_.add(*replying_);
    replying_.reset();
}

void Server::close() {
    const auto explain = [&] {
        return fmt::format("The run waits for the server, which has done {} of {} jobs", jobs_, *settings_.jobs);
    };
    const bool done = host_.wait_until(
        {findings_.path(), explain}, [&] { return jobs_ >= *settings_.jobs && !in_job_; }, nullptr);
    if (!replier_) return;
    while (done && !replier_->is_idle() && !host_.stopping()) host_.sleep(10_us);
    if (!in_job_ && replier_->is_drained()) account_for_reply();
}

namespace {

class ServerStep final : public Measurement {
public:
    using Measurement::Measurement;

private:
    ServerSettings settings{this};
    ServerFindings findings{&add_part("server")};
    Phases phases{this, named("server.time")};
    std::unique_ptr<Server> server;

    void prepare() override {
        const Server::Context context{settings, findings, phases, *lab};
        server = settings.is_original() ? make_original_server(context) : make_repaired_server(context);
    }

    void run() override { server->open(); }
    void conclude() override { server->close(); }
};

const Workloads::Add<ServerStep> server_workload{"matmul.server",
                                                 "Starts the matrix service on a NIC and a GPU, for the later steps"};

}  // namespace
}  // namespace twinbed::matmul
