#pragma once

#include "tb/bridge/gate.h"
#include "tb/workloads/workload.h"

namespace twinbed {
class Platform;
}

namespace twinbed::remote {
class Link;
class ShadowedCard;
}  // namespace twinbed::remote

namespace twinbed::bridge {

/// All that joins a run to real programs and real cards.
class Outside : Pinned {
public:
    using Devices = std::map<std::string, std::unique_ptr<Device>>;

    Outside(Host& host, const Tape::Options& options) : host_(host), tape_(options), gate_(host, tape_) {}

    Gate& gate() { return gate_; }

    /// Finds the platform's bridges, and connects to its remote cards and shadows. Throws InputError.
    void attach(const Platform& platform, Devices& devices);

    /// Once the steps have added their bridges. Throws InputError.
    void prepare(Lab& lab);

    /// Before the run. Throws OutputError.
    void start();

    /// Whether this replays a run that was interrupted.
    bool was_interrupted() const { return tape_.is_replaying() && tape_.end().interrupted; }
    /// After it, however it has ended.
    void finish(Lab& lab, Result& result);

private:
    static void add_findings_of(remote::Link& link, Lab& lab, Result& result);
    static void report(const remote::ShadowedCard& card, Lab& lab, const std::filesystem::path& file);

    Host& host_;
    Tape tape_;
    Gate gate_;
    std::vector<remote::Link*> remotes_;
    std::vector<remote::ShadowedCard*> shadows_;
    std::vector<std::function<std::filesystem::path()>> shadow_files_;
    std::function<std::filesystem::path()> tape_file_;
};

}  // namespace twinbed::bridge
