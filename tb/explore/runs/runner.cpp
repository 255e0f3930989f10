#include "tb/explore/runs/runner.h"

#include <set>

#include <fmt/core.h>
#include <unistd.h>

#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "tb/explore/values.h"
#include "tb/os/process.h"
#include "tb/os/text_file.h"

namespace twinbed::explore {
namespace {

class LocalRunner final : public Runner {
public:
    LocalRunner(std::filesystem::path scratch, std::size_t jobs, Terms terms)
        : scratch_(std::move(scratch)), terms_(std::move(terms)) {
        if (terms_.limits.bytes == 0) terms_.limits.bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
        remove(scratch_);
        std::filesystem::create_directories(scratch_);
        children_.emplace(scratch_, jobs, terms_.limits);
    }

    ~LocalRunner() override {
        children_.reset();
        remove(scratch_);
    }

    bool has_room() const override { return children_->has_room(); }
    bool idle() const override { return children_->idle(); }
    void start(std::size_t tag, const Words& arguments) override { children_->start(tag, arguments); }

    std::optional<Finished> wait() override {
        const std::optional<ChildRun> run = children_->wait();
        if (!run) return std::nullopt;
        Finished finished{run->tag, outcome_of(*run, terms_.kept, terms_.limits)};
        remove(run->folder);
        // Someone else may have killed it, which says nothing about the point.
        if (finished.outcome.status == "crashed" && second_tries_.insert(run->tag).second) {
            start(run->tag, run->arguments);
            return std::nullopt;
        }
        second_tries_.erase(run->tag);
        return finished;
    }

private:
    static void remove(const std::filesystem::path& folder) {
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
    }

    std::filesystem::path scratch_;
    Terms terms_;
    std::optional<ChildRuns> children_;
    std::set<std::size_t> second_tries_;
};

double read_seconds(const std::string& text) {
    const std::string lower = lower_case(text);
    for (const auto& [suffix, seconds] : {std::pair<std::string, double>{"min", 60}, {"h", 3600}, {"", 1}}) {
        if (!lower.ends_with(suffix)) continue;
        const std::optional<Measure> time = measure_in(lower.substr(0, lower.size() - suffix.size()));
        if (time && time->value > 0 && time->unit.value_or(Unit::time) == Unit::time) return time->value * seconds;
    }
    throw InputError({"--timeout " + text}, "write a time above 0, such as 30s, 10min or 2h");
}

/// The words as a shell would have to be given them.
std::string shell_line(Words words) {
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::string_view("%+,-./:=@_").find(letter) != std::string_view::npos;
    };
    for (std::string& word : words) {
        if (word.empty() || !std::ranges::all_of(word, is_plain)) word = "'" + replace_all(word, "'", "'\\''") + "'";
    }
    return join(words, " ");
}

std::string program_name() {
    const char* path = std::getenv("PATH");
    for (const std::filesystem::path folder : split_at(path ? path : "", ":")) {
        std::error_code missing;
        if (!std::filesystem::exists(folder / "twinbed", missing)) continue;
        if (std::filesystem::equivalent(folder / "twinbed", own_program(), missing)) return "twinbed";
        break;
    }
    return own_program();
}

}  // namespace

std::vector<Outcome> Runner::run_all(const std::vector<Words>& runs, const std::function<void()>& meanwhile) {
    std::vector<Outcome> outcomes(runs.size());
    for (std::size_t next = 0; next < runs.size() || !idle();) {
        for (; next < runs.size() && has_room(); ++next) start(next, runs[next]);
        if (std::optional<Finished> finished = wait()) outcomes[finished->tag] = std::move(finished->outcome);
        if (interrupt_requested()) throw Interrupted();
        meanwhile();
    }
    return outcomes;
}

ChildLimits read_limits(const Workers& workers) {
    constexpr double usual_seconds = 3600;
    ChildLimits limits{workers.timeout.empty() ? usual_seconds : read_seconds(workers.timeout)};
    if (workers.memory.empty()) return limits;
    located_at({"--memory " + workers.memory}, [&] {
        const double bytes = parse_quantity(workers.memory, Unit::size);
        if (bytes < 1e6 || bytes > 0x1p60) throw InputError("write a size of at least 1 MB, such as 4GiB");
        limits.bytes = static_cast<std::int64_t>(bytes);
    });
    return limits;
}

std::unique_ptr<Runner> run_here(const std::filesystem::path& scratch, std::size_t jobs, Terms terms) {
    return std::make_unique<LocalRunner>(scratch, jobs, std::move(terms));
}

std::string command_text(const std::string& action, const Words& arguments) {
    static const std::string program = program_name();
    return shell_line({program, action}) + " " + shell_line(arguments);
}

}  // namespace twinbed::explore
