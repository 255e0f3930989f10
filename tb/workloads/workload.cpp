#include "tb/workloads/workload.h"

namespace twinbed {

std::pair<Device*, RegisterRef> Lab::find_register(const std::string& path) {
    const std::size_t dot = path.find('.');
    if (dot == std::string::npos)
        throw InputError("name a register as card.kernel.register, such as w0.cmac_1.version");
    Device& found = device(path.substr(0, dot));
    return {&found, found.find(path.substr(dot + 1))};
}

}  // namespace twinbed
