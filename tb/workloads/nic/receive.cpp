#include <fmt/core.h>

#include "tb/workloads/gpu/runtime.h"
#include "tb/workloads/nic/poller.h"
#include "tb/workloads/workload.h"

namespace twinbed::nic {
namespace {

/// Starts consumers and returns, so that later steps can send to them. It reports when all steps are done.
class Receive final : public Measurement, ReceiveKernel::Application {
public:
    using Measurement::Measurement;

private:
    Param<std::string> nic_name{this, "nic", "nic", "The NIC"};
    Param<int> port{this, "port", 0, "The UDP port whose frames it takes; 0 for all frames", between(0, 65'535)};
    Param<int> queues{this, "queues", 1, "Receive queues, each with a consumer", between(1, 64)};
    Param<int> entries{this, "ring", 1024, "Buffers of each queue", pcie::power_of_two(between(4, 1 << 20))};
    Param<std::string> when_empty{this, "when_empty", "drop",
                                  "What the NIC does without a buffer; to wait is mlx5's delay-drop",
                                  when_empty_words()};
    Param<std::string> consumer{this, "consumer", "cpu", "What reads the frames, in its own memory",
                                one_of({"cpu", "gpu"})};
    static constexpr Time usual_cost = 25_ns;
    Param<Time> cost{this, "cost", usual_cost, "CPU time for each frame", between(1_ps, 1_s), Origin::assumed};
    Param<std::string> gpu_name{this, "gpu", "gpu", "The GPU, if that is the consumer"};
    KernelSettings kernel_settings{this};

    Metric packets = metric("delivered.packets", Unit::count, "Frames that the consumers have read");
    Metric rate = metric("delivered.rate", Unit::bit_rate, "Their rate into memory, counted as on the wire");
    Metric packet_rate = metric("delivered.packet_rate", Unit::rate, "The same in frames");
    Metric latency = metric("delivered.latency", Unit::time,
                            "Mean time from the start of a frame's write until its consumer is done");
    Metric no_buffer = metric("drops.out_of_buffer", Unit::count, "The NIC's rx_out_of_buffer: a consumer is slow");
    Metric discards = metric("drops.discards", Unit::count, "The NIC's rx_discards_phy: PCIe or the NIC is slow");
    Metric overwritten = metric("drops.overwritten", Unit::count, "Frames replaced in a cyclic ring before being read");
    Metric other = metric("drops.other", Unit::count, "Frames that were damaged, too long, or for no rule");

    Finding behind{&add_part("receive"), "consumer-behind",
                   "Nothing was lost only because the run ended before a ring was full"};

    struct Taken {
        std::int64_t frames = 0;
        std::int64_t bytes = 0;
    };

    Nic* nic = nullptr;
    gpu::Gpu* gpu = nullptr;
    std::unique_ptr<ReceiveRings> rings;
    std::deque<Poller> pollers;
    std::unique_ptr<ReceiveKernel> kernel;
    std::unique_ptr<Thread> thread;
    std::unique_ptr<gpu::Runtime> runtime;

    bool is_cyclic = *when_empty == "overwrite";
    std::int64_t replaced = 0;
    std::vector<Taken> taken = std::vector<Taken>(*queues);
    double total_latency = 0;
    std::optional<Completion> first;
    Time last_arrival;

    void prepare() override {
        if (*consumer == "gpu" && *cost != usual_cost) cost.refuse("cost is the CPU's; for the GPU, set copy_round");
        if (*consumer == "cpu" && *kernel_settings.round != Time{})
            kernel_settings.round.refuse("copy_round is the GPU's; for the CPU, set cost");
        nic = &lab->model<Nic>(nic_name, "NIC");
        if (*consumer == "gpu") gpu = &lab->model<gpu::Gpu>(gpu_name, "GPU");
        rings = std::make_unique<ReceiveRings>(*nic, *queues,
                                               ReceiveRing::Setup{*entries, read_when_empty(*when_empty), gpu});
        host::Machine& machine = host::Machine::above(nic->endpoint());
        thread = std::make_unique<Thread>(lab->host(), machine, "receive");
        Application& application = *this;
        if (gpu) {
            kernel = std::make_unique<ReceiveKernel>(*gpu, *rings, kernel_settings, application);
            runtime = std::make_unique<gpu::Runtime>(*thread, *gpu);
            return;
        }
        for (int queue = 0; queue < *queues; ++queue)
            pollers.emplace_back(machine, (*rings)[queue], queue, *cost, application);
    }

    void run() override {
        if (kernel) runtime->launch("receive", *kernel);
        rings->open(*thread, *port == 0 ? std::nullopt : std::optional<std::uint16_t>(*port));
    }

    void take(Time now, int queue, const Completion& completion) override {
        if (!first || completion.timestamp < first->timestamp) first = completion;
        last_arrival = std::max(last_arrival, completion.timestamp);
        if (is_cyclic && (*rings)[queue].completions().was_replaced(completion)) {
            ++replaced;
            return;
        }
        ++taken[queue].frames;
        taken[queue].bytes += completion.length;
        total_latency += (now - completion.timestamp).seconds();
    }

    bool has_work() const {
        return !nic->receiver().idle() || (kernel && kernel->has_work()) ||
               std::ranges::any_of(pollers, &Poller::has_work);
    }

    void conclude() override {
        drain(*thread, *nic, [this] { return has_work(); });

        const Receiver& receiver = nic->receiver();
        no_buffer.set(receiver.out_of_buffer());
        discards.set(receiver.discards());
        other.set(receiver.missed() + nic->frames_rejected());
        for (const ReceiveRing& ring : *rings) replaced += ring.completions().skipped();
        overwritten.set(replaced);
        measure_delivery();
        if (receiver.out_of_buffer() + receiver.discards() + replaced == 0 && *when_empty != "wait") look_for_backlog();
    }

    void measure_delivery() {
        Taken all;
        for (const Taken& one : taken) all = {all.frames + one.frames, all.bytes + one.bytes};
        packets.set(all.frames);
        if (!first || all.frames == 0) return;
        latency.set(total_latency / static_cast<double>(all.frames));
        const double seconds = (last_arrival - first->timestamp).seconds();
        if (seconds == 0) return;
        const std::int64_t wire_bytes = all.bytes - first->length + (all.frames - 1) * ethernet::frame::slot_on_wire(0);
        rate.set(8 * static_cast<double>(std::max<std::int64_t>(wire_bytes, 0)) / seconds);
        packet_rate.set(static_cast<double>(all.frames - 1) / seconds);
    }

    void look_for_backlog() {
        constexpr std::int64_t fewest_frames = 1000;  // fewer are a burst, for which the ring is there
        const Taken most = std::ranges::max(taken, {}, &Taken::frames);
        if (!first || most.frames < fewest_frames) return;
        const double each =
            gpu ? kernel_settings.round_time(gpu->chip(), most.bytes / most.frames).seconds() / *kernel_settings.threads
                : cost->seconds();
        const double offered = static_cast<double>(most.frames - 1) / (last_arrival - first->timestamp).seconds();
        if (offered * each <= 1) return;
        behind.raise(last_arrival, [&] {
            return fmt::format(
                "A queue got {} of frames, and its consumer can read {}. The ring held the rest, so a longer run would "
                "drop. Send more packets to see that.",
                format_quantity(offered, Unit::rate), format_quantity(1 / each, Unit::rate));
        });
    }
};

const Workloads::Add<Receive> receive_workload{
    "nic.receive", "Receives on a NIC's queues during the later steps, and reports at the end"};

}  // namespace
}  // namespace twinbed::nic
