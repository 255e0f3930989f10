#include "tb/bridge/gate.h"
#include "tb/workloads/workload.h"

namespace twinbed::bridge {
namespace {

class Listen final : public Workload {
public:
    using Workload::Workload;

private:
    Param<bool> forever{this, "forever", true, "Whether the run goes on after its last step, until it is interrupted"};

    void prepare() override {
        if (lab->gate().is_empty())
            throw InputError("the platform has no bridge; add a component of the model bridge.udp or bridge.ethernet");
        lab->gate().leave_opening_to_step();
    }

    void run() override { lab->gate().open(); }

    void conclude() override {
        constexpr Time last_frames = 1_ms;  // are still on their way to the bridge
        Host& host = lab->host();
        if (!*forever) host.sleep(last_frames);
        while (*forever && !lab->stopping()) host.doze(Time::never(), nullptr);
    }
};

const Workloads::Add<Listen> listen_step{"listen", "Opens the platform's bridges, once earlier steps have set it up"};

}  // namespace
}  // namespace twinbed::bridge
