#include <cstring>

#include <fmt/core.h>

#include "tb/output/console.h"
#include "tb/workloads/nvme/pcopybw_pair.h"
#include "tb/workloads/phase.h"

namespace twinbed::nvme {
namespace {

/// The pcopybw program of NTHU-LSALAB/ECS2: each thread copies between its drive and its GPU, directly and through the
/// host.
class Pcopybw final : public Measurement {
public:
    explicit Pcopybw(const Context& context) : Measurement(context) { stages[1].phase.is_headline = true; }

private:
    using Way = PcopybwPair::Way;

    struct Stage {
        Stage(Pcopybw* step, const std::string& name, const std::string& label, Way way)
            : label(label),
              way(way),
              time(step, step->named(name + ".time"), Unit::time,
                   label + ": all its copies, and after reads the check, as the original prints it"),
              bandwidth(step, step->named(name + ".bandwidth"), Unit::byte_rate,
                        "Of all pairs together, without the check"),
              phase(step, step->named(name)) {}

        std::string label;
        Way way;
        Metric time;
        Metric bandwidth;
        Phase phase;
    };

    PcopybwOptions settings{this};
    Param<std::string> gpu_names{this, "gpu", "gpu*", "The GPUs, in the platform's order"};
    Param<std::string> ssd_names{this, "ssd", "ssd*", "The drives"};
    Param<Time> setup{
        this,           "thread_time", 15_us, "To create a thread, and open and close its file", between(0_ns, 1_s),
        Origin::assumed};

    std::array<Stage, 4> stages{{{this, "read.direct", "NVMe-to-GPU", {true, true}},
                                 {this, "read.bounce", "NVMe-to-host-to-GPU", {true, false}},
                                 {this, "write.direct", "GPU-to-NVMe", {false, true}},
                                 {this, "write.bounce", "GPU-to-host-to-NVMe", {false, false}}}};
    Metric read_gain = metric("read.gain", Unit::ratio, "The part of a bounced read's time that a direct one saves");
    Metric write_gain = metric("write.gain", Unit::ratio, "The same for writes");
    Metric check_time = metric("check.time", Unit::time, "What the check adds to each of the two read times");
    Metric match =
        metric("data.match", Unit::count, "1 if all four phases delivered the pattern; missing without the check");

    Scope& part = add_part("pcopybw");
    Finding io_error{&part, "io-error", "A call failed, or moved less than it was asked to"};
    Finding mismatch{&part, "data-mismatch", "A phase did not deliver the pattern"};
    Finding slow_check{&part, "check-dominates", "The data check is over a tenth of a phase's time"};
    Finding shared_link{&part, "link-bound", "The pairs wait for a link that they share"};

    PcopybwOptions::Values options{};
    std::vector<gpu::Gpu*> gpus;
    std::deque<PcopybwPair> pairs;
    Console* console = nullptr;

    void prepare() override {
        constexpr std::int64_t most_checked = 2_GiB;
        options = settings.read();
        if (options.check && options.copy_size * options.pairs > most_checked) {
            settings.blame_size().refuse(
                fmt::format("the check keeps four copies of the data in this computer's memory, and takes at most {} "
                            "in all pairs; set check=off",
                            format_size(most_checked)));
        }
        gpus = lab->models<gpu::Gpu>(*gpu_names);
        const std::vector<Ssd*> ssds = lab->models<Ssd>(*ssd_names);
        if (std::min(std::ssize(gpus), std::ssize(ssds)) < options.pairs) {
            settings.blame_pairs().refuse(
                fmt::format("this needs {} GPUs and as many SSDs, but the platform has {} named {} and {} named {}; "
                            "add some, or use fewer pairs",
                            options.pairs, gpus.size(), *gpu_names, ssds.size(), *ssd_names));
        }
        for (int number = 0; number < options.pairs; ++number)
            settings.blame_size().blamed_for(
                [&] { pairs.emplace_back(lab->host(), *gpus[number], Drive::of(*lab, *ssds[number]), options); });
        console = &lab->console();
    }

    void print_beginning() {
        for (std::size_t number = 0; number < gpus.size(); ++number)
            console->print(fmt::format("GPU id:{} name:{} PCI domain: 0 bus: {} device: 0\n", number,
                                       gpus[number]->path(), number + 1));
        console->print(fmt::format("testing size: {}\nrounded size: {}\n", options.size,
                                   divide_up(options.size, gpu::Gpu::page_size) * gpu::Gpu::page_size));
        for (std::size_t number = 0; number < pairs.size(); ++number)
            console->print(fmt::format("selecting device {}\n{}", number, pairs[number].describe_mapping()));
    }

    void in_each_thread(const std::function<void(PcopybwPair&, int)>& program) {
        std::vector<std::function<void()>> programs;
        programs.reserve(pairs.size());
        for (int number = 0; number < options.pairs; ++number)
            programs.emplace_back([&, number] { program(pairs[number], number); });
        lab->host().run_in_parallel(programs);
    }

    void run() override {
        print_beginning();
        in_each_thread([](PcopybwPair& pair, int /*number*/) { pair.open(); });
        const bool finished = std::ranges::all_of(stages, [&](Stage& stage) { return run_stage(stage); });
        if (lab->host().stopping()) return;
        set_gain(read_gain, stages[0], stages[1]);
        set_gain(write_gain, stages[2], stages[3]);
        if (options.check) match.set(finished && mismatch.count() == 0);
        if (finished) {
            for (int number = 0; number < options.pairs; ++number)
                console->print("unmapping buffer\nunpinning buffer\n");
            console->print("closing gdrdrv\n");
        }
        if (io_error.count() + mismatch.count() > 0)
            lab->fail("copy-failed", part.path(),
                      "Not every copy was made. A phase with a call that failed has no time.");
    }

    /// Returns whether the program goes on, which it does after a read has failed, but not after a write.
    bool run_stage(Stage& stage) {
        const Way way = stage.way;
        const std::int64_t copies = way.reads ? options.reads : options.writes;
        if (way.direct)
            console->print(fmt::format("File {} test, size={} offset={} num_iters={}\n", way.reads ? "read" : "write",
                                       options.copy_size, options.offset, copies));
        for (PcopybwPair& pair : pairs) {
            if (options.check) pair.spoil(way);
        }
        const Time start = Simulation::now();
        const bool worked = copy(stage);
        if (lab->host().stopping() || (!worked && !way.reads)) return false;
        if (options.check) check(stage);
        if (lab->host().stopping()) return false;
        const double seconds = (Simulation::now() - start).seconds();
        console->print(fmt::format("{} Time elapsed: {:g}milliseconds\n", stage.label, seconds * 1e3));
        if (!worked) return true;
        stage.time.set(seconds);
        stage.bandwidth.set(static_cast<double>(options.copy_size * options.pairs) * static_cast<double>(copies) /
                            stage.phase.length().seconds());
        name_shared_link(stage);
        return true;
    }

    bool copy(Stage& stage) {
        const std::int64_t errors = io_error.count();
        const char* verb = stage.way.reads ? "read" : "write";
        stage.phase.begin(*lab);
        in_each_thread([&](PcopybwPair& pair, int number) {
            const std::optional<PcopybwPair::Failure> failure = pair.copy(stage.way, *setup * (number + 1));
            if (!failure || lab->host().stopping()) return;
            const Outcome& outcome = failure->outcome;
            console->print(fmt::format("{} failed: {}\n{} bytes {}\n", verb, std::strerror(outcome.error),
                                       outcome.error == 0 ? outcome.bytes : -1, stage.way.reads ? "read" : "written"));
            io_error.raise(Simulation::now(), [&] { return explain(failure->call, outcome); });
        });
        stage.phase.end();
        return io_error.count() == errors;
    }

    /// The original checks only the reads, so checking the writes takes no time.
    void check(const Stage& stage) {
        if (stage.way.reads) time_check(stage);
        for (const PcopybwPair& pair : pairs) {
            const PcopybwPair::Differences differences = pair.compare(stage.way);
            if (differences.words == 0 || lab->host().stopping()) continue;
            console->print(fmt::format("{}check error: diff(s)={}\n", differences.first_lines, differences.words));
            mismatch.raise(Simulation::now(), [&] {
                return fmt::format(
                    "After {}, {} words of the pair with {} were wrong; console.txt has the first. Look for an earlier "
                    "finding, or another step that writes there.",
                    stage.label, differences.words, pair.drive().ssd().path());
            });
        }
    }

    void time_check(const Stage& stage) {
        const Time start = Simulation::now();
        in_each_thread([](PcopybwPair& pair, int /*number*/) { pair.read_through_bar(); });
        const Time time = Simulation::now() - start;
        check_time.set(time.seconds());
        if (time * 9 <= stage.phase.length()) return;
        slow_check.raise(start, [&] {
            return fmt::format(
                "The time of {} includes {} for the check, which reads the GPU's BAR word by word, and only {} for the "
                "copies. Set check=off to time them.",
                stage.label, format_time(time), format_time(stage.phase.length()));
        });
    }

    /// Pairs that are in step use a link one way and then the other, so neither direction alone shows that it is the
    /// limit.
    void name_shared_link(const Stage& stage) {
        constexpr double noticeable = 0.25;
        for (const pcie::Link* link : lab->models<pcie::Link>("*")) {
            const double up = stage.phase.crowding(link->up.load());
            const double down = stage.phase.crowding(link->down.load());
            if (up + down < noticeable || count_drives_below(*link) < 2) continue;
            shared_link.raise(Simulation::now(), [&] {
                return fmt::format(
                    "In {} the pairs hold each other up on {}: it was full {:.0f}% of the time towards the host, and "
                    "{:.0f}% away from it. Keep the data below that link, or spread the pairs over more links.",
                    stage.label, link->path(), 100 * up, 100 * down);
            });
        }
    }

    std::ptrdiff_t count_drives_below(const pcie::Link& link) const {
        return std::ranges::count_if(pairs, [&](const PcopybwPair& pair) {
            return std::ranges::count(pair.drive().ssd().endpoint().links_to_root(), &link) > 0;
        });
    }

    static void set_gain(Metric& gain, const Stage& direct, const Stage& bounce) {
        if (direct.time.value() && bounce.time.value())
            gain.set(1 - direct.phase.length().seconds() / bounce.phase.length().seconds());
    }
};

const Workloads::Add<Pcopybw> pcopybw_workload{
    "nvme.pcopybw", "Copies between drives and GPUs, directly and through the host's memory"};

}  // namespace
}  // namespace twinbed::nvme
