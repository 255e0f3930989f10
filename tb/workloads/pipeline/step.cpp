#include <fmt/core.h>

#include "models/blas/blas.h"
#include "models/core/interrupt.h"
#include "platforms/platform.h"
#include "tb/workloads/aocl/adder.h"
#include "tb/workloads/critical_path.h"
#include "tb/workloads/gpu/matrices.h"
#include "tb/workloads/matmul/check.h"
#include "tb/workloads/pipeline/source.h"
#include "tb/workloads/pipeline/statistics.h"
#include "tb/workloads/pipeline/store.h"

namespace twinbed::pipeline {
namespace {

/// Takes each job through every device, one stage after the other. The two hosts' programs are one, and what they tell
/// each other takes no time. Neither do making the matrices and checking the results.
class Pipeline final : public Measurement {
public:
    using Measurement::Measurement;

private:
    enum class Outcome { right, wrong, lost };

    Param<int> n{this, "n", 1024, "Rows and columns of each matrix", between(2, 8192)};
    Param<int> jobs{this, "jobs", 1, "Jobs, each of which starts when the last has ended", between(1, 1'000'000)};
    Param<int> attempts{this, "attempts", 3, "How often the matrices are sent before their job is given up",
                        between(1, 1000)};
    Param<std::string> card_name{this, "card", "w0", "The Alveo card, which needs an mm2s"};
    Param<int> interface { this, "interface", 1, "Its interface", between(0, 1) };
    Param<std::string> ssd_name{this, "ssd", "ssd", "The SSD"};
    Param<std::string> board_name{this, "board", "fpga", "The OpenCL board"};
    Param<int> board_floats{this, "board_floats", 65'536,
                            "The board adds this many of the product's first floats to as many of its last",
                            between(1, 1 << 25)};
    Param<int> mcu_floats{this, "mcu_floats", 64, "The MCU gets this many from the middle", between(1, 1 << 20)};
    Scope& part = add_part("pipeline");
    Statistics statistics{this, &part};

    Metric job_time = metric("job.time", Unit::time, "From loading a job's matrices until the MCU is done; the mean");
    Metric longest = metric("job.time.max", Unit::time, "The longest");
    Metric completed = metric("jobs.completed", Unit::count, "Jobs that came through every stage with right results");
    Metric correct = metric("result.correct", Unit::count, "1 if all did");
    Counter resent{&part, "resent", "Times that the matrices were sent again"};
    Finding lost{&part, "job-lost", "A job was given up"};
    Finding held_up{&part, "job-held-up",
                    "Jobs spent over a twentieth of their time behind other work at one resource"};
    CriticalPath path{&part};
    WorkingTime working{this};

    matmul::Handover* server = nullptr;
    std::optional<Source> source;
    std::optional<Store> store;
    std::optional<aocl::Adder> adder;
    bool is_multiplied = false;

    std::int64_t floats() const { return std::int64_t{*n} * *n; }

    /// Outside its own stages, the SSD only programs what it has already taken.
    void enter(const char* stage) { path.enter(*lab, stage, *ssd_name); }

    void prepare() override {
        const std::vector<matmul::Handover*> servers = lab->platform().declared<matmul::Handover>();
        if (servers.empty() || servers.back()->n != 0)
            throw InputError("it needs a server of its own; put a step 'matmul.server' with 'send: none' before it");
        server = servers.back();
        blas::load(blas::Library::openblas);
        constexpr std::int64_t copies = 14;  // of a matrix, between the hosts, the card, the GPU and the SSD
        n.blamed_for([&] {
            gpu::require_real_memory(copies * matmul::float_size * floats());
            store.emplace(lab->host(), nvme::Drive::of(*lab, lab->model<nvme::Ssd>(ssd_name, "SSD")),
                          server->service.gpu, named("product.bin"), matmul::float_size * floats());
        });
        source.emplace(*lab, card_name, *interface, server->service, *n);
        prepare_board();
        statistics.prepare(*lab);
        take_over_products();
    }

    void prepare_board() {
        auto& board = lab->model<aocl::Board>(board_name, "OpenCL board");
        adder.emplace(dynamic_cast<aocl::Runtime&>(lab->device(board.path())),
                      std::min<std::int64_t>(*board_floats, floats() / 2));
        board.endpoint().requester().follow();
        for (Resource* resource : board.declared<Resource>()) resource->dedicate();
    }

    void take_over_products() {
        server->service.follow();
        server->n = *n;
        server->product = store->product();
        server->gathered = [this] { enter("multiply"); };
        server->multiplied = [this] {
            is_multiplied = true;
            lab->host().note_change();
        };
    }

    void run() override {
        source->connect();
        std::int64_t done = 0;
        Time total;
        bool is_right = store->open();
        for (int number = 1; number <= *jobs && !lab->stopping(); ++number) {
            const Time start = Simulation::now();
            const Outcome outcome = run_job(number);
            path.end_job(outcome == Outcome::right);
            working.add(start, Simulation::now());
            is_right &= outcome == Outcome::right;
            if (outcome != Outcome::right) continue;
            total += Simulation::now() - start;
            job_time.set(total.seconds() / static_cast<double>(++done));
            longest.set(std::max((Simulation::now() - start).seconds(), longest.value().value_or(0)));
        }
        completed.set(done);
        if (!interrupt_requested()) correct.set(is_right && done == *jobs);
        name_shared_resource(total);
    }

    Outcome run_job(int number) {
        const std::vector<float> a = gpu::random_matrix(named(fmt::format("pipeline job {} A", number)), floats());
        const std::vector<float> b = gpu::random_matrix(named(fmt::format("pipeline job {} B", number)), floats());
        enter("load");
        source->load(a, b);
        if (!multiply()) {
            return give_up(number,
                           fmt::format("Its matrices did not arrive whole in {} attempts. The other findings say "
                                       "where frames were lost or held up.",
                                       *attempts));
        }
        std::vector<float> product(floats());
        path.enter(*lab, "store", "");
        if (const std::string fault = store->write(); !fault.empty()) return give_up(number, fault);
        path.enter(*lab, "read back", "");
        if (const std::string fault = store->read(product); !fault.empty()) return give_up(number, fault);
        if (lab->stopping()) return Outcome::lost;
        const std::string fault = matmul::check_product(*n, a, b, product);
        if (!fault.empty() && !interrupt_requested())
            return refuse(
                number, "product on the SSD",
                fault +
                    ". Requests have no job id, so frames that come after the server's timeout go into the next job. "
                    "See whether another finding says that frames were late, and that the GPU's compute is not off");
        return use_product(number, product);
    }

    /// The protocol has no way to ask for a lost chunk, so all are sent again once the server has given the job up.
    bool multiply() {
        is_multiplied = false;
        server->is_waiting = true;
        Host& host = lab->host();
        const matmul::Handover::Service& service = server->service;
        const Host::Waiter waiter{part.path(), [] { return ""; }};
        for (int attempt = 0; attempt < *attempts && !is_multiplied; ++attempt) {
            if (attempt > 0) ++resent;
            enter(attempt == 0 ? "stream" : "stream again");
            if (!source->stream()) break;
            do {
                host.wait_until(
                    waiter, [this] { return is_multiplied; }, nullptr, Simulation::now() + service.patience);
            } while (!is_multiplied && !service.is_empty() && !host.stopping());
        }
        server->is_waiting = false;
        return is_multiplied;
    }

    Outcome use_product(int number, std::span<const float> product) {
        const std::span first = product.first(adder->size());
        const std::span last = product.last(adder->size());
        enter("to the board");
        adder->write(first, last);
        enter("add");
        adder->run();
        enter("from the board");
        const std::vector<float> sums = adder->read();
        if (lab->stopping()) return Outcome::lost;
        if (!aocl::Adder::is_right(first, last, sums)) return refuse(number, "board's sum", "the host's differs");

        enter("on the MCU");
        const std::size_t count = std::min<std::size_t>(*mcu_floats, product.size());
        const std::span middle = product.subspan((product.size() - count) / 2, count);
        const std::optional<Statistics::Answer> answer = statistics.ask(lab->host(), middle);
        if (!answer) return Outcome::lost;
        const Statistics::Answer own = Statistics::expect(middle);
        if (*answer == own) return Outcome::right;
        return refuse(
            number, "MCU's answer",
            fmt::format("it gave {} and {}, and the host {} and {}", (*answer)[0], (*answer)[1], own[0], own[1]));
    }

    Outcome give_up(int number, const std::string& why) {
        if (!lab->stopping())
            lost.raise(Simulation::now(), [&] { return fmt::format("Job {} was given up. {}", number, why); });
        return Outcome::lost;
    }

    Outcome refuse(int number, const char* what, const std::string& why) {
        lab->fail("wrong-result", part.path(), fmt::format("The {} is wrong in job {}: {}.", what, number, why));
        return Outcome::wrong;
    }

    void name_shared_resource(Time total) {
        const CriticalPath::Leg worst = path.greatest([](const CriticalPath::Leg& leg) { return leg.waiting; });
        if (!worst.resource || worst.waiting * 20 < total) return;
        held_up.raise(Simulation::now(), [&] {
            return fmt::format(
                "A job waited {} at {} while that served other work, which is {:.0f}% of its time. Widen "
                "that resource, or move the other work off it.",
                format_time({worst.waiting.ps / path.jobs()}), worst.resource->place() + "." + worst.resource_name(),
                100 * worst.waiting.seconds() / total.seconds());
        });
    }
};

const Workloads::Add<Pipeline> pipeline_workload{
    "testbed.pipeline", "Takes matrices from an Alveo card through a NIC, a GPU, an SSD, an OpenCL board and an MCU"};

}  // namespace
}  // namespace twinbed::pipeline
