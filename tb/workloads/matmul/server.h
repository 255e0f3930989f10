#pragma once

#include "models/gpu/semaphores.h"
#include "tb/workloads/matmul/handover.h"
#include "tb/workloads/matmul/phases.h"
#include "tb/workloads/matmul/replier.h"

namespace twinbed::matmul {

/// What the two versions of the server share: rings, semaphores, the receive kernel, the multiply and the reply.
/// A version adds the code that runs in the kernel, and the loop of the CPU's thread.
class Server : protected nic::ReceiveKernel::Application, Pinned {
public:
    struct Context {
        const ServerSettings& settings;
        ServerFindings& findings;
        Phases& phases;
        Lab& lab;
    };

    /// Throws InputError.
    explicit Server(const Context& context);

    /// Returns once the server listens. Its thread goes on until the run is ended.
    void open();

    /// Waits until the server has dealt with as many jobs as its settings say, and with the one in hand.
    void close();

protected:
    /// The CPU's thread.
    virtual void serve() = 0;

    /// Completes "<the thread> ...".
    virtual std::string explain_polling() const = 0;

    /// The number of the semaphore that the CPU reads next.
    virtual std::int64_t next_semaphore(int queue) const = 0;

    /// Whether it holds a part of a job.
    virtual bool holds_requests() const { return false; }

    bool is_ready(int queue) const { return semaphores_[queue].is_ready(next_semaphore(queue)); }
    bool any_ready() const;

    /// Waits for any queue's semaphore, or a deadline. It returns false if the run is being ended.
    bool poll(Time deadline = Time::never());

    void launch_receive_kernel() { receiving_.launch("receive", static_cast<gpu::PersistentKernel&>(kernel_)); }

    void begin_job(Marks& marks);

    /// Returns false if the run is being ended.
    bool multiply(Marks& marks, std::int64_t n, const std::array<gpu::Buffer, 3>& matrices);

    /// `request` is one of the job's, which tells where the reply goes.
    void reply(const Marks& marks, std::int64_t n, const gpu::Buffer& c, const ethernet::Datagram& request);

    /// Also for a job that gets no reply.
    void end_job();

    const ServerSettings& settings_;
    ServerFindings& findings_;
    Phases& phases_;
    Format format_ = settings_.format.format();
    Host& host_;
    nic::Nic& nic_;
    gpu::Gpu& gpu_;
    Thread thread_{host_, host::Machine::above(nic_.endpoint()), "server"};
    gpu::Runtime receiving_{thread_, gpu_, thread_.name() + "_receive"};
    gpu::Runtime computing_{thread_, gpu_, thread_.name() + "_compute"};
    nic::ReceiveRings rings_{
        nic_, *settings_.queues, {*settings_.ring, nic::read_when_empty(*settings_.when_empty), &gpu_}};
    nic::ReceiveKernel kernel_{gpu_, rings_, settings_.kernel, *this};
    std::deque<gpu::Semaphores> semaphores_;

private:
    void offer_products();
    void account_for_reply();

    Wake signalled_{thread_.machine().poll_latency()};
    std::unique_ptr<Replier> replier_;  // or else
    std::optional<Handover> handover_;
    std::unique_ptr<gpu::Work> sgemm_;
    std::optional<Marks> replying_;  // of the job whose reply may still be going out
    std::int64_t jobs_ = 0;
    bool in_job_ = false;
};

std::unique_ptr<Server> make_original_server(const Server::Context& context);
std::unique_ptr<Server> make_repaired_server(const Server::Context& context);

}  // namespace twinbed::matmul
