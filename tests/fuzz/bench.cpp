#include "tests/fuzz/bench.h"

#include <pthread.h>

#include "models/core/model.h"
#include "models/core/text.h"
#include "platforms/resolve.h"
#include "platforms/yaml.h"
#include "tb/workloads/aocl/runtime.h"
#include "tb/workloads/simulated_card.h"
#include "tests/fuzz/targets.h"

// The linter may lack ASan's header.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t size);
extern "C" void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom, std::size_t* old_size);
// NOLINTEND(bugprone-reserved-identifier)

namespace twinbed::fuzz {
namespace {

/// SystemC tells ASan that the main stack is empty when it switches back. After an exception, ASan would then see
/// faults in the frames that have gone.
void show_asan_the_main_stack() {
    static const auto stack = [] {
        std::pair<void*, std::size_t> found;
        pthread_attr_t attributes;
        pthread_getattr_np(pthread_self(), &attributes);
        pthread_attr_getstack(&attributes, &found.first, &found.second);
        pthread_attr_destroy(&attributes);
        return found;
    }();
    void* saved = nullptr;
    __sanitizer_start_switch_fiber(&saved, stack.first, stack.second);
    __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
}

Node bench_platform() {
    Node platform = resolve_platform(parse_yaml(R"(
        components:
          tester: {model: ethernet.tester}
          station: {model: ethernet.tester, ip: 192.0.2.2}
          switch: {model: ethernet.switch, ports: 3}
          w0: {model: alveo, design: {extends: vnx-benchmark, vars: {interfaces: [0]}}}
          fpga: {model: aocl.board, preset: s5_ref}
          mcu: {model: mcu}
        links:
          link0: {between: [tester.port, switch.port0]}
          link1: {between: [station.port, switch.port1]}
          link2: {between: [w0.qsfp0, switch.port2]})",
                                                "bench"),
                                     {});
    add_platform_settings(platform);
    return platform;
}

}  // namespace

Bench& Bench::get() {
    static auto* const bench = new Bench;  // SystemC takes no model out of a simulation
    return *bench;
}

Bench::Bench() : platform_(bench_platform()) {
    for (Model* model : platform_.models()) {
        for (const auto attach : {attach_card, aocl::attach_board}) {
            if (auto device = attach(*model, host_)) devices_[model->path()] = std::move(device);
        }
    }
    host_.spawn([this] {
        echo_datagrams();
        while (program_) {
            unless_refused(*std::exchange(program_, nullptr));
            simulation().pause();
            host_.sleep(1_ns);
        }
    });
}

/// The card, 192.168.0.5, sends back what comes from port 40000 of 192.168.0.10 to its port 2574.
void Bench::echo_datagrams() {
    Device& card = device("w0");
    card.write("networklayer_0.ip_address", 0xC0A8'0005);
    card.write("networklayer_0.udp_theirIP_offset[0]", 0xC0A8'000A);
    card.write("networklayer_0.udp_theirPort_offset[0]", 40'000);
    card.write("networklayer_0.udp_myPort_offset[0]", 2574);
    card.write("networklayer_0.udp_valid_offset[0]", 1);
    card.write("traffic_generator_0_0.mode", 2);
    card.write("traffic_generator_0_0.CTRL", 1);
}

void Bench::run(const std::function<void()>& program) {
    program_ = &program;
    const Simulation::End end = simulation().run();
    show_asan_the_main_stack();
    host_.rethrow();
    require(end == Simulation::End::paused, "the host program comes to its end");
}

std::vector<Device*> Bench::devices() const { return {devices_.at("w0").get(), devices_.at("fpga").get()}; }

std::vector<Model*> Bench::find_models(const std::string& pattern) const {
    std::vector<Model*> found = platform_.models();
    std::erase_if(found, [&](const Model* model) { return !glob_matches(pattern, model->path()); });
    return found;
}

}  // namespace twinbed::fuzz
