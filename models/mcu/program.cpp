#include "models/mcu/program.h"

#include <algorithm>

#include <fmt/core.h>

namespace twinbed::mcu {

const Program::Function* Program::function_at(std::uint32_t address) const {
    const auto found = std::ranges::upper_bound(functions, address, {}, &Function::end);
    return found != functions.end() && found->start <= address ? &*found : nullptr;
}

std::int64_t Program::next_boundary(std::uint32_t address) const {
    const auto found = std::ranges::upper_bound(functions, address, {}, &Function::end);
    return found == functions.end() ? INT64_MAX : found->start > address ? found->start : found->end;
}

std::string Program::describe(std::uint32_t address) const {
    const Function* function = function_at(address);
    return function ? fmt::format("{:#x} in {}", address, function->name)
                    : fmt::format("{:#x}, which is in no known function", address);
}

}  // namespace twinbed::mcu
