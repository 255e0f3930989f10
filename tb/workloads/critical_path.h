#pragma once

#include "models/core/track.h"
#include "tb/workloads/stretch.h"

namespace twinbed {

/// Where the time of a workload's jobs goes. A job is a chain of stages, and each stage is put down to the resource
/// that limited it. docs/reference/testbed.md gives the rule. The workload has the models follow its jobs' data.
class CriticalPath : public Declaration {
public:
    /// The three times add up to that of the stage.
    struct Leg {
        std::string stage;
        const Resource* resource = nullptr;  ///< null if the stage used none
        Time service{};                      ///< in which that worked for the job
        Time waiting{};                      ///< in which it worked for others
        Time rest{};                         ///< in which it was idle
        bool varies = false;                 ///< whether it was now one and now another of several alike, such as dies

        std::string resource_name() const;
    };

    explicit CriticalPath(Scope* part)
        : Declaration(part, "", ""), track_(part, "job", "The stage that the job is in") {}

    /// Ends the stage before, if there is one. `apart` is a component that this one does not wait for, though that may
    /// still be at work for the job.
    void enter(Lab& lab, const char* stage, std::string apart);

    /// Ends the job's last stage. Only jobs that were completed count.
    void end_job(bool completed);

    /// Summed over the jobs, in the order of the stages.
    const std::vector<Leg>& legs() const { return legs_; }
    std::int64_t jobs() const { return jobs_; }

    /// The sum of the legs of the resource that has most of a measure. Its stage is empty.
    Leg greatest(Time (*measure)(const Leg&)) const;

private:
    void end_stage();

    Track track_;
    Stretch stretch_;
    const char* stage_ = nullptr;
    std::string apart_;
    std::vector<Leg> open_;  // of the job under way
    std::vector<Leg> legs_;
    std::int64_t jobs_ = 0;
};

}  // namespace twinbed
