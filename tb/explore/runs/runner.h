#pragma once

#include <memory>

#include "tb/explore/commands.h"
#include "tb/explore/runs/outcome.h"
#include "tb/explore/runs/outline.h"

namespace twinbed::explore {

/// Ctrl-C has been pressed.
struct Interrupted {};

/// Gets runs done, on this computer or on a cluster. Those that are under way end with it.
class Runner {
public:
    struct Finished {
        std::size_t tag;
        Outcome outcome;
    };

    virtual ~Runner() = default;
    virtual bool has_room() const = 0;
    virtual bool idle() const = 0;

    /// `arguments` are those of `twinbed run`.
    virtual void start(std::size_t tag, const Words& arguments) = 0;

    /// A run that has ended, or after a moment nothing.
    virtual std::optional<Finished> wait() = 0;

    /// In the order given. Throws Interrupted.
    std::vector<Outcome> run_all(const std::vector<Words>& runs, const std::function<void()>& meanwhile);
};

/// What all the runs of a runner have in common.
struct Terms {
    ChildLimits limits;  ///< with 0 bytes, half of the memory of whichever computer does the run
    Words kept;          ///< as for outcome_of()
};

/// Throws InputError.
ChildLimits read_limits(const Workers& workers);

/// The runs write their files into `scratch`, which is emptied first and removed afterwards.
std::unique_ptr<Runner> run_here(const std::filesystem::path& scratch, std::size_t jobs, Terms terms);

/// Sends `files` along, and any others that a run turns out to need. Throws InputError if there is no such cluster.
std::unique_ptr<Runner> run_on_cluster(const Workers& workers, Terms terms, const Outline& outline, const Words& files);

/// `twinbed ACTION ARGUMENTS`, so that it works when pasted into the user's shell.
std::string command_text(const std::string& action, const Words& arguments);

}  // namespace twinbed::explore
