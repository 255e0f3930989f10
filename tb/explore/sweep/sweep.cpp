#include <deque>
#include <fstream>

#include <fmt/core.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/explore/runs/runner.h"
#include "tb/explore/sweep/files.h"
#include "tb/explore/sweep/plan_file.h"
#include "tb/output/failure.h"
#include "tb/output/folder.h"
#include "tb/output/html.h"
#include "tb/output/progress.h"

namespace twinbed::explore {
namespace {

namespace fs = std::filesystem;

const Words sweep_files{plan_file_name, "sweep.csv", "runs.csv", table_file_name, Report::file_name};

/// Hands the runner the runs that the journal lacks, point after point.
class Dispatcher {
public:
    Dispatcher(const Plan& plan, const Points& points, Journal& journal, Runner& runner)
        : plan_(plan), points_(points), journal_(journal), runner_(runner) {}

    void run() {
        Progress progress;
        for (fill(); !runner_.idle() && !interrupt_requested(); fill()) {
            if (const std::optional<Runner::Finished> finished = runner_.wait()) note(*finished);
            progress.update(state(), static_cast<double>(done_) / static_cast<double>(plan_.points()));
        }
        progress.clear();
    }

private:
    void fill() {
        while (runner_.has_room() && !interrupt_requested() && (!ready_.empty() || next_ < plan_.points())) {
            if (ready_.empty()) {
                advance(next_++);
            } else {
                runner_.start(ready_.front(), points_.arguments_of(ready_.front()));
                ready_.pop_front();
            }
        }
    }

    void advance(std::size_t point) {
        const std::vector<std::size_t> runs = points_.missing(point);
        ready_.insert(ready_.end(), runs.begin(), runs.end());
        awaited_[point] = runs.size();
        if (!runs.empty()) return;
        awaited_.erase(point);
        ++done_;
    }

    void note(const Runner::Finished& finished) {
        journal_.add(finished.tag, finished.outcome);
        if (finished.outcome.status != "passed" && !plan_.search) ++failed_;
        const std::size_t point = points_.point_of(finished.tag);
        if (--awaited_[point] == 0) advance(point);
    }

    std::string state() const {
        const std::string text = fmt::format("{} of {} points", done_, plan_.points());
        return failed_ == 0 ? text : fmt::format("{} ({} runs did not pass)", text, failed_);
    }

    const Plan& plan_;
    const Points& points_;
    Journal& journal_;
    Runner& runner_;
    std::size_t next_ = 0;
    std::size_t done_ = 0;
    std::size_t failed_ = 0;
    std::deque<std::size_t> ready_;
    std::map<std::size_t, std::size_t> awaited_;  // how many runs, by point
};

bool holds_sweep(const fs::path& folder) {
    std::error_code missing;
    return !folder.empty() && fs::exists(folder / plan_file_name, missing);
}

/// A plan, and what became of it earlier.
struct Setup {
    Plan plan;
    Outline outline;
    fs::path folder;  ///< as it is reached from the working directory, which a resumed sweep changes
    std::optional<Plan> earlier{};
};

void refuse_changed_inputs(const Plan& plan) {
    for (const auto& [file, before] : plan.inputs) {
        if (fs::exists(file) && digest(std::ifstream(file, std::ios::binary)) == before) continue;
        throw InputError(
            fmt::format("{} has changed or gone since this sweep began, so its rows would not go together; "
                        "put it back, or start anew with another --out or with --overwrite",
                        file));
    }
}

Setup set_up_from_folder(const SweepOptions& options, const fs::path& named) {
    const bool changes_runs = std::ranges::any_of(Words{"vary", "samples", "repeat", "search", "while"},
                                                  [&](const std::string& key) { return options.request.find(key); });
    if (changes_runs || !options.overrides.empty() || options.exact) {
        throw InputError(
            fmt::format("the points of the sweep in {} are fixed; name the scenario to start another", named.string()));
    }
    const Plan earlier = read_plan(named);
    Plan plan = earlier;
    read_question(options.request, plan.question);
    fs::path folder = named;
    // If the project has moved, its paths may well hold from here.
    if (plan.directory != fs::current_path() && fs::is_directory(plan.directory)) {
        folder = fs::absolute(named);
        fs::current_path(plan.directory);
    }
    plan.directory = fs::current_path();
    refuse_changed_inputs(earlier);
    const Outline outline = outline_of(plan);
    plan.fingerprint = outline.fingerprint();
    return {plan, outline, folder, earlier};
}

Setup set_up_from_scenario(const SweepOptions& options, const Output& output) {
    const Node request = read_request(options);
    const Outline outline = outline_of(make_plan(options, request, nullptr));
    Setup setup{make_plan(options, request, &outline), outline, output.folder};
    if (output.overwrite || !holds_sweep(output.folder)) return setup;
    setup.earlier = read_plan(output.folder);
    const bool asks_the_same = question_json(setup.plan.question) == question_json(setup.earlier->question);
    if (!have_same_runs(setup.plan, *setup.earlier))
        throw InputError(output.folder + " holds another sweep; choose another folder with --out, or add --overwrite");
    if (!asks_the_same && !options.resume)
        throw InputError(output.folder + " holds these points with other goals; add --resume to judge them anew");
    refuse_changed_inputs(*setup.earlier);
    return setup;
}

Setup set_up(const SweepOptions& options, const Output& output) {
    const std::string named = options.scenario.empty() ? output.folder : options.scenario;
    if (holds_sweep(named) && (output.overwrite || (!output.folder.empty() && output.folder != named)))
        throw InputError("a sweep is resumed in its own folder; leave out --out and --overwrite");
    if (holds_sweep(named)) return set_up_from_folder(options, named);
    if (named.empty()) throw InputError("name a scenario, or the folder of a sweep to resume; see --help");
    if (options.scenario.empty() || (options.resume && output.folder.empty()))
        throw InputError(named + " holds no sweep to resume; name the folder that has its sweep.json");
    return set_up_from_scenario(options, output);
}

void check_plot(const Plan& plan, const Outline& outline, const Goals& goals) {
    Words names;
    for (const Axis* axis : plan.keys()) names.push_back(axis->key);
    for (const Outline::Measured& metric : outline.metrics) names.push_back(metric.name);
    for (const Goals::Formula& formula : goals.formulas()) names.push_back(formula.text);
    for (const std::string& name : plan.question.plot.value("y", Words{})) {
        if (std::ranges::count(names, name) == 0)
            throw InputError(fmt::format("the sweep has no column '{}' to plot; {}", name, suggest(name, names)));
    }
}

/// What this sweep takes over from the one that it resumes.
void continue_from(const Plan& earlier, Plan& plan) {
    for (const std::string& name : plan.kept) {
        if (std::ranges::count(earlier.kept, name) == 0)
            throw InputError(fmt::format("this sweep has not kept '{}' of its runs; start a new one to use it", name));
    }
    if (plan.fingerprint != earlier.fingerprint)
        say("Another release of twinbed began this sweep, or shipped files have changed. Its rows are kept.\n");
    plan.fingerprint = earlier.fingerprint;
    plan.kept = earlier.kept;
    plan.timeout = earlier.timeout;
    plan.memory = earlier.memory;
}

OutputFolder make_sweep_folder(const Plan& plan, const Output& output) {
    // An empty journal is all that a sweep leaves if it is killed at once.
    Words files = sweep_files;
    if (std::error_code missing; !fs::is_empty(fs::path(output.folder) / Journal::file_name, missing))
        files.emplace_back(Journal::file_name);
    return {output.folder, plan.scenario, files, output.overwrite};
}

void announce_resuming(const OutputFolder& folder, const Journal& journal) {
    say(fmt::format("Resuming the sweep in {}. Runs done: {}\n", folder.work().string(), journal.size()));
    if (const fs::path waiting = folder.work() / OutputFolder::waiting_name; holds_sweep(waiting))
        say(fmt::format("A sweep that was to replace it is not finished. For that one, resume {}\n", waiting.string()));
}

/// The table of a large sweep takes a while to write, and resuming writes it anew.
void let_interrupts_end_a_long_wait(const Plan& plan) {
    constexpr std::size_t quickly_written = 20'000;
    if (plan.points() * plan.repeat <= quickly_written) return;
    say("Writing the table.\n");
    for (const int number : {SIGINT, SIGTERM}) static_cast<void>(std::signal(number, SIG_DFL));
}

void print_file(const fs::path& file, const Output& output) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) output.print(line + "\n");
}

}  // namespace

Status sweep(const SweepOptions& options, const Workers& workers, const Output& output) try {
    read_limits(workers);
    auto [plan, outline, begun, earlier] = set_up(options, output);
    const Goals goals(plan, outline);
    check_plot(plan, outline, goals);
    plan.kept = goals.kept();
    if (earlier) continue_from(*earlier, plan);
    if (!workers.timeout.empty()) plan.timeout = workers.timeout;
    if (!workers.memory.empty()) plan.memory = workers.memory;
    const Terms terms{read_limits({0, "", plan.timeout, plan.memory}), plan.kept};

    std::unique_ptr<Runner> runner;
    if (!workers.dask.empty()) runner = run_on_cluster(workers, terms, outline, inputs_of(plan, outline));
    catch_interrupts();
    OutputFolder folder = earlier ? OutputFolder(begun, sweep_files) : make_sweep_folder(plan, output);
    Journal journal(folder.work());
    write_plan(plan, folder.work());
    folder.keep();
    if (options.retry) journal.forget_unfinished();
    if (earlier) announce_resuming(folder, journal);

    const std::string advice = "To go on: " + command_text("sweep", {"--resume", folder.work().string()});
    const auto keeping_runs = [&](const auto& work) {
        try {
            return work();
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(fmt::format("{}\nThe finished runs are kept. {}", explain_failure(error), advice));
        }
    };
    const Points points(plan, goals, journal);
    keeping_runs([&, &plan = plan] {
        if (!runner) runner = run_here(folder.work() / ".scratch", workers.jobs, terms);
        Dispatcher(plan, points, journal, *runner).run();
    });
    runner.reset();
    let_interrupts_end_a_long_wait(plan);

    const SweepTable table(plan, outline, goals, points);
    const Words files = keeping_runs([&] { return write_sweep_files(table, folder.work()); });
    const bool is_whole = !table.statuses.contains("pending");
    if (is_whole) folder.commit();
    if (output.json) {
        print_file(folder.work() / table_file_name, output);
    } else {
        output.print(summarise_sweep(table) +
                     fmt::format("Files in {}: {}\n", folder.work().string(), join(files, " ")));
    }
    if (is_whole) return table.passed() ? Status::passed : Status::failed;
    say(fmt::format("Interrupted. {}\n", advice));
    return Status::interrupted;
} catch (const Json::exception& error) {
    throw InputError(
        fmt::format("the sweep's sweep.json or journal.jsonl is damaged ({}); copy its folder again, or start it anew",
                    without_code(error)));
}

void check_sweep(const std::string& scenario, const std::vector<Override>& overrides) {
    SweepOptions options;
    options.scenario = scenario;
    const Node document = load_document(FileKind::scenario, argument(scenario));
    const Node& written = document["sweep"];
    if (written.map().empty() || written.where.file != document.where.file || !overrides.empty()) return;
    located_at(written.where, [&] {
        const Setup setup = set_up_from_scenario(options, {});
        check_plot(setup.plan, setup.outline, Goals(setup.plan, setup.outline));
    });
}

}  // namespace twinbed::explore
