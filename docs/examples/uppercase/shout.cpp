// A workload of your own: a host program that sends text through the kernel.

#include <algorithm>

#include "models/core/simulation.h"
#include "tb/workloads/workload.h"

namespace twinbed {
namespace {

class Shout final : public Workload {
public:
    using Workload::Workload;

private:
    Param<std::string> text{this, "text", "hello", "What to send"};
    Metric time{this, "shout.time", Unit::time, "From the start until the host sees the end"};

    void run() override {
        Device& card = lab->device("card");
        std::vector<std::uint8_t> bytes(text->begin(), text->end());
        bytes.resize(bytes.size() / 64 * 64 + 64);  // whole beats, with a zero at the end
        const std::uint64_t buffer = card.allocate(std::ssize(bytes), 0);
        card.write_buffer(buffer, bytes);
        for (const char* address : {"send.in_r", "store.out"}) card.write(address, buffer);
        for (const char* size : {"send.size", "store.size"}) card.write(size, bytes.size());
        const Time start = Simulation::now();
        for (const char* control : {"store.CTRL", "send.CTRL"}) card.write(control, 1);
        if (!card.wait_until(equals(card.find("store.CTRL.AP_IDLE"), 1))) return;
        time.set((Simulation::now() - start).seconds());
        card.read_buffer(buffer, bytes);
        lab->show("Reply", "  " + std::string(bytes.begin(), std::ranges::find(bytes, 0)) + "\n");
    }
};

const Workloads::Add<Shout> shout_step{"shout", "Sends text through the kernel, and shows the reply"};

}  // namespace
}  // namespace twinbed
