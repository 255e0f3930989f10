#include "tb/workloads/pipeline/store.h"

namespace twinbed::pipeline {

Store::Store(Host& host, nvme::Drive& drive, gpu::Gpu& gpu, const std::string& name, std::int64_t size)
    : drive_(drive),
      thread_(host, drive.machine(), "pipeline"),
      product_(gpu.allocate(divide_up(size, 4_KiB) * 4_KiB, "the product")),
      in_bar_(gpu.map(product_, "the product")),
      on_host_(drive.machine().allocate(product_.size, host::Machine::Pages::pinned)),
      file_(drive.file(name, product_.size)) {
    require_peer_route(drive.ssd().endpoint(), gpu);
    drive.ssd().endpoint().requester().require_route(pcie::Command::read, in_bar_);
    for (const std::uint64_t address : {in_bar_, on_host_}) drive.machine().root().follow(address);
}

std::string Store::read(std::span<float> values) {
    std::string fault = move(nvme::Request::Kind::read, on_host_);
    drive_.machine().memory().read(on_host_, bytes_of(values));
    return fault;
}

std::string Store::move(nvme::Request::Kind kind, std::uint64_t address) {
    const nvme::Call call{kind, &file_, 0, product_.size, address};
    const nvme::Outcome outcome = caller_.call(call);
    return outcome.bytes == call.size ? "" : explain(call, outcome);
}

}  // namespace twinbed::pipeline
