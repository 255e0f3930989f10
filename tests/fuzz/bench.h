#pragma once

#include "platforms/platform.h"
#include "tb/bridge/gate.h"
#include "tb/workloads/host.h"
#include "tb/workloads/workload.h"

namespace twinbed::fuzz {

/// The one simulation of the process, which all inputs share: a tester and a card on a switch, a station behind it,
/// an OpenCL board and an MCU. It has no bridge and no output folder.
class Bench final : public Lab {
public:
    static Bench& get();

    /// Runs a host program to its end.
    void run(const std::function<void()>& program);

    Host& host() override { return host_; }
    const Platform& platform() const override { return platform_; }
    Device& device(const std::string& name) override { return *devices_.at(name); }
    std::vector<Device*> devices() const override;

private:
    Bench();
    void echo_datagrams();

    std::vector<Model*> find_models(const std::string& pattern) const override;
    bridge::Gate& gate() override { return gate_; }
    Result so_far() const override { return {}; }
    std::string explain_stall() const override { return ""; }
    bool stopping() const override { return false; }
    void fail(const std::string& /*code*/, const std::string& /*where*/, const std::string& /*message*/) override {}
    const std::filesystem::path& folder() const override { throw InputError("there is no output folder"); }

    // Only a scenario's steps use these.
    [[noreturn]] static void unused() { throw ModelError("the bench has no steps"); }
    Purpose purpose() const override { unused(); }
    std::optional<int> take_debug_port() override { unused(); }
    NamedBuffer& buffer(const std::string& /*name*/) override { unused(); }
    int number_of(const Device& /*card*/) const override { unused(); }
    NamedBuffer& add_buffer(const std::string& /*name*/, NamedBuffer /*buffer*/) override { unused(); }
    void wait(Time /*time*/) override { unused(); }
    void note(const std::string& /*code*/, const std::string& /*where*/, const std::string& /*text*/) override {
        unused();
    }
    void show(const std::string& /*title*/, const std::string& /*text*/) override { unused(); }
    Console& console() override { unused(); }
    std::function<std::filesystem::path()> add_output(const std::string& /*name*/) override { unused(); }
    Model& find_model(const Param<std::string>& /*name*/, const char* /*noun*/,
                      bool (* /*fits*/)(const Model&)) override {
        unused();
    }

    Platform platform_;
    Host host_;
    bridge::Tape tape_{{}};
    bridge::Gate gate_{host_, tape_};
    std::map<std::string, std::unique_ptr<Device>> devices_;
    const std::function<void()>* program_ = nullptr;
};

}  // namespace twinbed::fuzz
