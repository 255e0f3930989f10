#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/time.h"
#include "tb/os/text_file.h"
#include "tb/workloads/fio/job.h"
#include "tb/workloads/fio/job_files.h"
#include "tb/workloads/fio/job_options.h"
#include "tb/workloads/fio/layout.h"
#include "tb/workloads/fio/sections.h"
#include "tb/workloads/fio/values.h"

namespace twinbed::fio {
namespace {

constexpr int deepest_queue = 65'536;

std::string engine_name(const JobOptions& options) {
    // SPDK's engine is a plugin, which a job file may give by its path. It is never loaded.
    const std::string given = options.text("ioengine");
    if (given.ends_with("/spdk_nvme") || given.ends_with(":spdk_nvme")) return "spdk";
    return options.choice(
        "ioengine", "psync",
        {"sync", "psync", "pvsync", "pvsync2", "libaio", "io_uring", "io_uring_cmd", "spdk", "libcufile"});
}

void read_engine(const JobOptions& options, Job& job) {
    const std::string engine = engine_name(options);
    const bool uring = engine.starts_with("io_uring");
    job.direct = options.overrides("buffered", "direct") ? !options.flag("buffered") : options.flag("direct");
    if (uring || engine == "libaio") job.engine = Job::Engine::async;
    if (engine == "spdk") job.engine = Job::Engine::spdk;
    if (engine == "spdk" || engine == "io_uring_cmd") job.direct = true;  // they have no page cache to go through
    if (engine == "libcufile") {
        const bool bounces = options.choice("cuda_io", "cufile", {"cufile", "posix"}) == "posix";
        job.engine = bounces ? Job::Engine::gpu_bounce : Job::Engine::gpu_direct;
        if (!bounces && !job.direct)
            options.refuse("direct", "cuda_io=cufile does not go through the page cache; set direct=1");
    }
}

void read_polling(const JobOptions& options, Job& job) {
    const std::string engine = engine_name(options);
    const bool uring = engine.starts_with("io_uring");
    const auto applies = [&](const std::string& name, bool has_it) {
        if (options.has(name) && !has_it)
            options.note(name, fmt::format("{} is ignored: {} has no such option.", name, engine));
        return has_it;
    };
    job.polls = applies("hipri", uring || engine == "pvsync2") && options.flag("hipri");
    job.without_calls = applies("sqthread_poll", uring) && options.flag("sqthread_poll");
    applies("cuda_io", engine == "libcufile");
    applies("gpu_dev_ids", engine == "libcufile");
    if (job.polls && !job.direct) options.refuse("hipri", "only direct I/O can be polled; set direct=1");
}

void read_depth(const JobOptions& options, Job& job) {
    const std::string engine = engine_name(options);
    const bool uring = engine.starts_with("io_uring");
    job.depth = options.number("iodepth", 1, 1, deepest_queue);
    if (job.depth == 1) return;
    if (uring && !job.direct)
        options.refuse("direct", "buffered io_uring with an iodepth above 1 is not modelled; set direct=1");
    const bool queues = job.engine == Job::Engine::async || job.engine == Job::Engine::spdk;
    if (queues && job.direct) return;
    options.note("iodepth", fmt::format("iodepth has no effect: {} does one I/O at a time{}.", engine,
                                        queues ? " unless direct=1" : ""));
    job.depth = 1;
}

void read_batches(const JobOptions& options, Job& job) {
    const auto within_depth = [&](const std::string& name, int otherwise) {
        return static_cast<int>(std::min<std::int64_t>(options.number(name, otherwise), job.depth));
    };
    job.depth_low = within_depth("iodepth_low", job.depth);
    job.batch = within_depth("iodepth_batch", 1);
    if (job.depth_low == 0) job.depth_low = job.depth;
    if (job.batch == 0) job.batch = job.depth;
    job.reap_least = within_depth("iodepth_batch_complete_min", 1);
    job.reap_most = std::max({within_depth("iodepth_batch_complete_max", 1), job.reap_least, 1});
}

PerKind<double> read_rates(const JobOptions& options, const std::string& name) {
    PerKind<double> rates{};
    const PerKind<std::string> parts = options.per_kind(name);
    for (int kind = 0; kind < 3; ++kind) {
        if (!parts[kind].empty()) rates[kind] = options.amount(name, parts[kind], 0, largest_number);
    }
    return rates;
}

void read_timing(const JobOptions& options, Job& job) {
    const std::string delay = options.text("startdelay");
    if (!delay.starts_with('(') && delay.find_first_of("-:", 1) != std::string::npos) {
        options.refuse("startdelay", "a range of delays is not modelled; give one delay");
    }
    job.start_delay = options.span("startdelay", 1_s);
    job.ramp_time = options.span("ramp_time", 1_s);
    if (const Time runtime = options.span("runtime", 1_s); runtime > Time{}) job.runtime = runtime;
    job.bytes_per_second = read_rates(options, "rate");
    job.ios_per_second = read_rates(options, "rate_iops");
    if (std::ranges::max(job.bytes_per_second) > 0 && std::ranges::max(job.ios_per_second) > 0) {
        options.refuse("rate_iops", "it cannot be combined with rate; remove one of them");
    }
    job.poisson = options.choice("rate_process", "linear", {"linear", "poisson"}) == "poisson";
    job.think_time = options.span("thinktime", 1_us);
    job.think_blocks = options.number("thinktime_blocks", 1, 1, 1 << 30);
}

void read_caching(const JobOptions& options, const Layout& layout, Job& job) {
    const std::string sync = options.choice("sync", "0", {"0", "none", "1", "sync", "dsync"});
    job.synchronous = sync != "0" && sync != "none";
    job.invalidates = options.flag("invalidate", true);
    job.buffer_offset = options.number("iomem_align", 0, 0, largest_block) % 4096;
    const std::string hint = options.choice("fadvise_hint", "1", {"0", "1", "sequential", "random"});
    job.sequential_hint = hint == "1" ? layout.blocks[0].randomness == 0 : hint != "random";
}

void read_reporting(const JobOptions& options, Job& job) {
    job.group_reporting = options.flag("group_reporting");
    job.logs = options.has("write_iolog");
    const std::string errors =
        options.choice("continue_on_error", "none", {"none", "read", "write", "io", "verify", "all", "0", "1"});
    const bool all = errors == "io" || errors == "all" || errors == "1";
    job.continues_on_error = {all || errors == "read", all || errors == "write", all || errors == "write"};
    job.continues_on_mismatch = errors == "verify" || errors == "all" || errors == "1";
    const std::string name = "percentile_list";
    for (const std::string& part :
         split_at(options.text(name, "1:5:10:20:30:40:50:60:70:80:90:95:99:99.5:99.9:99.95:99.99"), ":")) {
        job.percentiles.push_back(located_at(options.where(name), [&] { return parse_decimal(part, 0.000001, 100); }));
    }
    if (job.percentiles.size() > 20) options.refuse(name, "it has more than 20 entries; use fewer");
    std::ranges::sort(job.percentiles);
}

void read_order(const JobOptions& options, const std::vector<Job>& earlier, Job& job) {
    const bool stonewall = options.flag("stonewall");
    const bool new_group = options.flag("new_group");
    if (!earlier.empty()) {
        job.stage = earlier.back().stage + (stonewall ? 1 : 0);
        job.group = earlier.back().group + (stonewall || new_group ? 1 : 0);
    }
    job.ends_all = options.flag("exitall");
    job.waits_for = options.text("wait_for");
    if (options.has("wait_for") && std::ranges::count(earlier, job.waits_for, &Job::name) == 0) {
        options.refuse("wait_for", "no job above is named " + excerpt(job.waits_for) + "; name an earlier one");
    }
}

int gpu_of(const JobOptions& options, const Job& job) {
    if (job.engine != Job::Engine::gpu_direct && job.engine != Job::Engine::gpu_bounce) return 0;
    const std::vector<std::string> ids = split_at(options.text("gpu_dev_ids", "0"), ":");
    return options.amount("gpu_dev_ids", ids[job.copy % ids.size()], 0, 1023);
}

/// How many CPUs a job may use, from a list such as 0,4-7 or from a mask.
std::int64_t allowed_cpus(const JobOptions& options, const std::string& name) {
    if (name == "cpumask") return std::popcount(static_cast<std::uint64_t>(options.number(name, 0, 1)));
    std::int64_t count = 0;
    for (const std::string& range : split_at(options.text(name), ",")) {
        const std::vector<std::string> ends = split_at(range, "-");
        const std::int64_t first = options.amount(name, ends.front(), 0, 1 << 20);
        count += options.amount(name, ends.back(), first, 1 << 20) - first + 1;
    }
    return count;
}

/// Pinning can be ignored only while it leaves each job a CPU. `pinned` counts the jobs of each stage and set of CPUs.
void check_pinning(const JobOptions& options, const Job& last, std::map<std::string, int>& pinned) {
    for (const std::string name : {"cpus_allowed", "cpumask"}) {
        if (!options.has(name)) continue;
        int& jobs = pinned[fmt::format("{} {} {}", last.stage, name, options.text(name))];
        jobs += last.copy + 1;
        if (jobs > allowed_cpus(options, name))
            options.refuse(
                name, "pinning jobs to fewer CPUs than there are jobs is not modelled; remove it or allow more CPUs");
    }
}

void add_jobs(const Section& section, const JobOptions& options, JobFiles& files, std::vector<Job>& jobs) {
    Job first;
    first.name = options.text("name", section.name);
    if (first.name.size() > 255) options.refuse("name", "it has more than 255 characters; shorten it");
    first.where = section.where;
    const Layout common = read_layout(options);
    first.verifies = common.verifies;
    read_engine(options, first);
    read_polling(options, first);
    read_depth(options, first);
    read_batches(options, first);
    read_timing(options, first);
    read_caching(options, common, first);
    read_reporting(options, first);
    read_order(options, jobs, first);

    const std::int64_t copies = options.number("numjobs", 1, 1, most_jobs);
    if (std::ssize(jobs) + copies > most_jobs) options.refuse("numjobs", "there are more than 4,096 jobs; use fewer");
    for (int copy = 0; copy < copies; ++copy) {
        Job job = first;
        job.copy = copy;
        job.gpu = gpu_of(options, job);
        auto layout = std::make_shared<Layout>(common);
        layout->stream = fmt::format("fio.{}.{}", jobs.size(), options.text("randseed"));
        files.assign(options, job, *layout);
        job.layout = layout;
        jobs.push_back(std::move(job));
    }
}

}  // namespace

Plan read_plan(const Source& source, const Target& target) {
    Assignments assignments;
    const std::vector<Section> sections = read_sections(source, assignments);
    Notebook notebook;
    // Engines come first, since an engine that is refused explains the options that are its own.
    for (const Section& section : sections) engine_name(JobOptions(section, target, notebook));

    Plan plan;
    JobFiles files(target.device_size);
    std::map<std::string, int> pinned;
    for (const Section& section : sections) {
        const JobOptions options(section, target, notebook);
        options.screen();
        if (section.is_bare_iolog)
            notebook.add(section.where,
                         "A bare iolog is replayed with ioengine=libaio, direct=1 and iodepth=32, unless the options "
                         "say otherwise.");
        add_jobs(section, options, files, plan.jobs);
        check_pinning(options, plan.jobs.back(), pinned);
    }
    plan.notes = notebook.notes();
    return plan;
}

}  // namespace twinbed::fio
