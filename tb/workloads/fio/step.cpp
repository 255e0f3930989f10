#include <set>

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/workloads/fio/cached_path.h"
#include "tb/workloads/fio/log_writer.h"
#include "tb/workloads/fio/results.h"

namespace twinbed::fio {
namespace {

/// A job's name as part of a metric's, a signal's or a file's.
std::string plain_name(const std::string& name) {
    constexpr std::size_t longest = 64;
    std::string plain = lower_case(name).substr(0, longest);
    std::ranges::replace_if(
        plain, [](unsigned char letter) { return letter >= 128 || !std::isalnum(letter); }, '_');
    return plain.empty() ? "job" : plain;
}

class Fio final : public Measurement {
public:
    using Measurement::Measurement;

private:
    struct Log {
        const Job* job;
        std::function<std::filesystem::path()> path;
        std::unique_ptr<LogWriter> file{};
    };

    Param<std::string> file{this, "file", "", "A job file, or an iolog"};
    Param<std::string> text{this, "job", "", "The text of a job file, in its place"};
    Param<std::string> options{this, "options", "",
                               "Options that win over those of every job, such as 'runtime=1 iodepth=4'"};
    Param<std::string> ssd_names{this, "ssd", "ssd*",
                                 "The drives. Files are on the first, and each name of a device takes the next"};
    Param<std::string> gpu_names{this, "gpu", "gpu*", "The GPUs that gpu_dev_ids counts"};

    Results results{this, named("")};
    Scope& part = add_part("fio");
    Finding io_error{&part, "io-error", "An I/O failed"};
    Finding mismatch{&part, "data-mismatch", "A job did not read back what it had written"};

    Plan plan;
    std::vector<nvme::Ssd*> ssds;
    std::vector<std::string> devices;
    std::vector<nvme::Drive*> drives;  // that are used
    std::unique_ptr<Thread> thread;
    std::unique_ptr<Wake> wake;
    std::unique_ptr<PageCache> cache;
    std::deque<Runner> runners;
    std::deque<Log> logs;
    std::set<std::string> names;
    Console* console = nullptr;
    std::vector<std::pair<Time, const Job*>> endings;  // that the main thread has not seen

    void prepare() override {
        if (file->empty() && text->empty() && options->empty())
            file.refuse("give a job 'file', or the text of a 'job'");
        ssds = lab->models<nvme::Ssd>(*ssd_names);
        if (ssds.empty())
            ssd_names.refuse(
                fmt::format("the platform has no SSD named {}; add one, or choose another platform", *ssd_names));
        host::Machine& machine = nvme::Drive::of(*lab, *ssds.front()).machine();
        const auto place = [](const Parameter& setting) { return setting.set_at() ? *setting.set_at() : Location{}; };
        std::int64_t smallest = INT64_MAX;
        for (const nvme::Ssd* ssd : ssds) smallest = std::min(smallest, ssd->traits().size());
        plan = file.blamed_for([&] {
            return read_plan({*file, text->empty() ? "[job]" : *text, place(text), *options, place(options)},
                             {smallest, machine.cores(), machine.memory_size()});
        });
        thread = std::make_unique<Thread>(lab->host(), machine, "fio");
        wake = std::make_unique<Wake>(*machine.storage_costs().wake);
        console = &lab->console();
        for (const Job& job : plan.jobs) located_at(job.where, [&] { add_runner(job); });
        results.declare_jobs();
    }

    void add_runner(const Job& job) {
        std::string name = plain_name(job.name);
        for (int number = std::max(job.copy, 1); !names.insert(name).second; ++number)
            name = fmt::format("{}_{}", plain_name(job.name), number);
        std::vector<nvme::File*> files;
        for (const File& wanted : job.files) files.push_back(&place_file(job, wanted));
        gpu::Gpu* gpu = job.engine == Job::Engine::gpu_direct ? &find_gpu(job) : nullptr;
        const std::string label = replace_all(named("fio_" + name), ".", "_");
        const Runner& runner =
            runners.emplace_back(job, label, files, make_path(job, files, label), gpu, handlers_for(job, name));

        results.add(name, runner);
    }

    nvme::File& place_file(const Job& job, const File& wanted) {
        std::size_t number = 0;
        if (wanted.is_device) {
            number = std::ranges::find(devices, wanted.name) - devices.begin();
            if (number == devices.size()) add_device(job, wanted.name);
        }
        nvme::Drive& drive = nvme::Drive::of(*lab, *ssds[number % ssds.size()]);
        if (&drive.machine() != &thread->machine())
            throw InputError(fmt::format("{} is on another host than {}; let 'ssd' name the drives of one",
                                         drive.ssd().path(), ssds.front()->path()));
        if (std::ranges::count(drives, &drive) == 0) drives.push_back(&drive);
        return wanted.is_device ? drive.whole() : drive.file(wanted.name, wanted.size);
    }

    void add_device(const Job& job, const std::string& name) {
        if (devices.size() == ssds.size()) {
            plan.notes.push_back({job.where, fmt::format("The jobs name more devices than the platform has drives, so "
                                                         "{} and {} are both {}. For more drives, use a platform "
                                                         "such as storage-server.",
                                                         devices.front(), name, ssds.front()->path())});
        }
        devices.push_back(name);
    }

    gpu::Gpu& find_gpu(const Job& job) {
        const std::vector<gpu::Gpu*> gpus = lab->models<gpu::Gpu>(*gpu_names);
        if (job.gpu >= std::ssize(gpus))
            throw InputError(fmt::format(
                "gpu_dev_ids names GPU {}, but the platform has {}; count from 0, or use a platform with more", job.gpu,
                gpus.size()));
        require_peer_route(ssds.front()->endpoint(), *gpus[job.gpu]);
        return *gpus[job.gpu];
    }

    std::unique_ptr<Path> make_path(const Job& job, const std::vector<nvme::File*>& files, const std::string& label) {
        if (job.engine == Job::Engine::gpu_bounce)
            return std::make_unique<BouncePath>(job, files, find_gpu(job), label);
        if (job.direct || job.engine == Job::Engine::spdk || job.engine == Job::Engine::gpu_direct)
            return std::make_unique<DirectPath>(job, files);
        if (!cache) {
            cache = std::make_unique<PageCache>(thread->machine());
            plan.notes.push_back({job.where,
                                  "Without direct=1 the job goes through the page cache, whose model is rough and has "
                                  "not been compared with "
                                  "measurements. Set direct=1 to measure the drive."});
        }
        return std::make_unique<CachedPath>(job, files, *cache);
    }

    Runner::Handlers handlers_for(const Job& job, const std::string& name) {
        Runner::Handlers handlers{[this, &job](Time now) {
                                      endings.emplace_back(now, &job);
                                      wake->raise(now);
                                  },
                                  [this, &job](Time now, const Operation& operation) {
                                      io_error.raise(now, [&] {
                                          return fmt::format("In the job '{}': {}", job.name,
                                                             explain(operation.call, operation.outcome));
                                      });
                                  },
                                  [this, &job](Time now, const Operation& operation) {
                                      mismatch.raise(now, [&] {
                                          return fmt::format(
                                              "The job '{}' did not find its data at byte {} of {}. Keep trims and "
                                              "other jobs away from there.",
                                              job.name, operation.call.offset, operation.call.file->name);
                                      });
                                  }};
        if (!job.logs) return handlers;
        Log& log = logs.emplace_back(Log{&job, lab->add_output(named(name + ".iolog"))});
        handlers.issued = [&log](Time time, const Io& io) { log.file->add(time, io); };
        return handlers;
    }

    void run() override {
        for (const Note& note : plan.notes) {
            lab->note("fio-note", text_of_place(note.where), note.text);
            console->print(fmt::format("note: {}: {}\n", text_of_place(note.where), note.text));
        }
        for (Log& log : logs) log.file = std::make_unique<LogWriter>(log.path(), *log.job);
        if (std::ranges::all_of(drives, [&](nvme::Drive* drive) { return drive->driver().await_start(*thread); }))
            run_jobs();
        results.publish(*lab, *console);
        std::vector<std::string> failures;
        for (Log& log : logs) try_to_write(failures, [&] { log.file->close(); });
        for (const std::string& failure : failures) lab->fail("output-failed", part.path(), failure);
        if (std::ranges::any_of(runners, &Runner::was_aborted))
            lab->fail("job-failed", part.path(), "A job ended at an error. With continue_on_error it would go on.");
    }

    void run_jobs() {
        const auto explain = [] { return "waits for its jobs"; };
        while (!std::ranges::all_of(runners, &Runner::has_ended)) {
            start_those_that_may();
            if (!thread->wait({"wait for jobs", wake.get(), [this] { return !endings.empty(); }, explain})) return;
            // It may have been woken for something else, before the news of this could have come.
            thread->pause("wait for jobs",
                          endings.back().first + *thread->machine().storage_costs().wake - Simulation::now());
            for (const auto& [time, job] : std::exchange(endings, {})) {
                for (Runner& other : runners) {
                    if (job->ends_all && other.job().group == job->group) other.stop(Simulation::now());
                }
            }
        }
    }

    void start_those_that_may() {
        std::optional<int> stage;
        std::set<std::string_view> unfinished;  // the names of earlier jobs
        for (Runner& runner : runners) {
            const Job& job = runner.job();
            if (runner.has_ended()) continue;
            if (job.stage != stage.value_or(job.stage)) return;
            stage = job.stage;
            if (!runner.has_started() && !unfinished.contains(job.waits_for)) runner.start(Simulation::now());
            if (!job.name.empty()) unfinished.insert(job.name);
        }
    }
};

const Workloads::Add<Fio> fio_workload{"nvme.fio", "Runs fio jobs, or replays an iolog, on simulated drives"};

}  // namespace
}  // namespace twinbed::fio
