#pragma once

#include "models/core/simulation.h"
#include "tb/bridge/outside.h"
#include "tb/output/console.h"
#include "tb/output/folder.h"
#include "tb/output/result.h"
#include "tb/scenario/changes.h"
#include "tb/scenario/expectation.h"
#include "tb/scenario/scenario.h"
#include "tb/scenario/steps.h"
#include "tb/workloads/host.h"

namespace twinbed {

/// The parameters under `sim`.
struct RunSettings : Scope {
    explicit RunSettings(Settings& settings) : Scope("sim", settings) {}

    Param<std::string> seed{this, "seed", "1", "The random seed, which --seed also sets"};
    Param<Time> time_limit{this, "time_limit", longest_run, "The run fails at this simulated time",
                           between(1_ns, longest_run)};
    Param<bool> fast_forward{this, "fast_forward", true, "Allows jumps over steady traffic"};
    Param<bool> hurry{
        this, "hurry", true,
        "Lets a paced twin outrun the wall clock over steady traffic, for a client that keeps reading one register"};
};

/// A scenario's platform, steps, faults and expectations: built and checked, and then run once.
class Testbench final : Lab, Pinned {
public:
    /// Gets the simulated time, and the part done or -1.
    using Watch = std::function<void(Time, double)>;

    struct Options {
        Lab::Purpose purpose;
        bool exact = false;
        std::optional<int> debug_port{};
        bridge::Tape::Options tape{};
    };

    /// Throws InputError. A process can have only one.
    Testbench(Scenario scenario, const Options& options);

    const Scenario& scenario() const { return scenario_; }
    const Platform& platform() const override { return platform_; }

    /// Every parameter of the run, its steps included.
    std::vector<Parameter*> parameters() const;
    std::vector<Metric*> metrics() const { return steps_.declared<Metric>(); }

    /// The files that the steps will produce, samples included.
    std::vector<std::string> outputs() const;

    /// Whether real peers can come in, in which case Ctrl-C is the usual end.
    bool serves() { return !outside_.gate().is_empty(); }

    Result run(const OutputFolder& folder, const Watch& watch);

private:
    Purpose purpose() const override { return options_.purpose; }
    std::optional<int> take_debug_port() override { return std::exchange(options_.debug_port, std::nullopt); }
    void show(const std::string& title, const std::string& text) override {
        result_.sections.emplace_back(title, text);
    }
    Device& device(const std::string& name) override;
    NamedBuffer& buffer(const std::string& name) override;
    Model& find_model(const Param<std::string>& name, const char* noun, bool (*fits)(const Model&)) override;
    std::vector<Model*> find_models(const std::string& pattern) const override;
    Host& host() override { return host_; }
    int number_of(const Device& card) const override;
    NamedBuffer& add_buffer(const std::string& name, NamedBuffer buffer) override;
    void wait(Time time) override { host_.sleep(time); }
    bool stopping() const override { return host_.stopping() || failed_; }
    void fail(const std::string& code, const std::string& where, const std::string& message) override;
    void note(const std::string& code, const std::string& where, const std::string& message) override;
    Console& console() override;
    std::function<std::filesystem::path()> add_output(const std::string& name) override;
    bridge::Gate& gate() override { return outside_.gate(); }
    std::vector<Device*> devices() const override;
    const std::filesystem::path& folder() const override { return folder_->path(); }
    Result so_far() const override;
    std::string explain_stall() const override;

    Settings& gather_settings(bool exact) const;
    const Node& seeded_platform();
    std::map<std::string, std::unique_ptr<Device>> attach_devices();
    Operand look_up(const std::string& name) const;
    void watch_over(const Watch& watch);
    Status simulate();
    void report_stall();
    void end_hosts();
    void close_console();
    Node configuration() const;

    Scenario scenario_;
    Options options_;
    RunSettings settings_;
    Platform platform_;
    Host host_;
    bridge::Outside outside_{host_, options_.tape};
    std::map<std::string, std::unique_ptr<Device>> devices_;
    std::map<std::string, NamedBuffer> buffers_;
    std::vector<std::string> outputs_;
    const OutputFolder* folder_ = nullptr;
    std::optional<Console> console_;
    Steps steps_;
    Faults faults_;
    std::vector<Expectation> expectations_;
    std::vector<Result::Comparison> published_;
    Wake interrupted_;
    Result result_;
    bool finished_ = false;
    bool failed_ = false;
};

}  // namespace twinbed
