#pragma once

#include <deque>

#include "models/core/settings.h"
#include "platforms/platform.h"
#include "tb/workloads/workload.h"

namespace twinbed {

class Host;

/// The names of the steps that are no workloads, each with one sentence.
const std::map<std::string, std::string>& built_in_steps();

/// A scenario's `steps`, checked and ready to run.
class Steps {
public:
    /// Throws InputError.
    Steps(const Node& steps, Platform& platform, Lab& lab, Host& host);

    void run() const;

    /// Every workload's declarations of one kind.
    template <class Kind>
    std::vector<Kind*> declared() const {
        std::vector<Kind*> all;
        for (const auto& workload : workloads_) {
            for (Kind* declaration : workload->template declared<Kind>()) all.push_back(declaration);
        }
        return all;
    }

private:
    using Program = std::function<void()>;

    Program sequence(const Node& steps);
    Program step(const Node& written);
    void count_branches(const Node& written, std::size_t count);
    Program behind(const Node& steps);
    Program parallel(const Node& branches);
    Program write(const Node& registers);
    Program set(const Node& parameters);
    Program workload(const Node& call);
    void claim_metrics(const Workload& workload, const Node& call);

    Platform& platform_;
    Lab& lab_;
    Host& host_;
    std::deque<Settings> settings_;
    std::vector<std::unique_ptr<Workload>> workloads_;
    std::map<std::string, const Metric*> metrics_;
    std::size_t branches_ = 0;
    Program program_;
};

}  // namespace twinbed
