#include "tb/workloads/device.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "models/core/bytes.h"
#include "models/core/error.h"
#include "models/core/text.h"

namespace twinbed {
namespace {

using Entry = Device::Metadata::Entry;

bool is_number(const std::string& text) { return !text.empty() && text[0] >= '0' && text[0] <= '9'; }

/// Narrows a register down to the element or field that `part` names.
RegisterRef select(RegisterRef reg, const Entry& entry, const std::string& part) {
    // A parameter can leave an array with one element.
    if (entry.count > 1 || is_number(part)) {
        const std::uint64_t index = is_number(part) ? parse_unsigned(part) : entry.count;
        if (index >= static_cast<std::uint64_t>(entry.count)) {
            throw InputError(fmt::format("{} needs an index from 0 to {}, as in [0] or .0", reg.path, entry.count - 1));
        }
        reg.address += index * entry.stride;
    } else if (!part.empty()) {
        const auto field = std::ranges::find(entry.fields, part, &Field::name);
        if (field == entry.fields.end()) {
            std::vector<std::string> names;
            for (const Field& known : entry.fields) names.push_back(known.name);
            throw InputError(fmt::format("{} names no field of its register; {}", reg.path, suggest(part, names)));
        }
        reg.shift = field->shift;
        reg.bits = field->bits;
    }
    return reg;
}

}  // namespace

RegisterRef Device::find(const std::string& name) const {
    const Metadata& known = metadata();
    const std::string path = known.name + "." + name;
    const std::string dotted = replace_all(replace_all(name, "[", "."), "]", "");
    const std::size_t dot = dotted.rfind('.');
    const std::string head = dotted.substr(0, dot);
    const std::string tail = dot == std::string::npos ? "" : dotted.substr(dot + 1);
    for (const auto& [key, part] : {std::pair(dotted, std::string()), std::pair(head, tail)}) {
        const auto found = known.registers.find(key);
        if (found == known.registers.end()) continue;
        const Entry& entry = found->second;
        return select({path, entry.address, entry.bytes, 0, 8 * entry.bytes}, entry, part);
    }
    if (known.kernels.contains(head) && is_number(tail)) {
        const std::uint64_t offset = parse_unsigned(tail);
        if (offset < known.kernel_range) return {path, known.kernels.at(head) + offset};
        throw InputError(fmt::format("{} lies outside its kernel; offsets end at {:#x}", path, known.kernel_range - 1));
    }
    std::vector<std::string> names;
    if (const std::string kernel = dotted.substr(0, dotted.find('.')); !known.kernels.contains(kernel)) {
        for (const auto& entry : known.kernels) names.push_back(entry.first);
        throw InputError(
            fmt::format("the design of {} has no kernel '{}'; {}", known.name, kernel, suggest(kernel, names)));
    }
    for (const auto& entry : known.registers) names.push_back(known.name + "." + entry.first);
    throw InputError(fmt::format("there is no register '{}'; {}", path, suggest(path, names)));
}

RegisterRef Device::register_at(std::uint64_t address) const {
    const Metadata& known = metadata();
    for (const auto& [name, entry] : known.registers) {
        const std::uint64_t within = address - entry.address;
        const std::uint64_t stride = std::max(entry.stride, entry.bytes);
        if (within >= entry.count * stride || within % stride != 0) continue;
        const std::string index = entry.count > 1 ? fmt::format("[{}]", within / stride) : "";
        return {fmt::format("{}.{}{}", known.name, name, index), address, entry.bytes, 0, 8 * entry.bytes};
    }
    for (const auto& [kernel, base] : known.kernels) {
        if (address - base < known.kernel_range)
            return {fmt::format("{}.{}.{:#x}", known.name, kernel, address - base), address};
    }
    return {fmt::format("{}.{:#x}", known.name, address), address};
}
std::uint64_t extract(const RegisterRef& reg, const std::uint8_t* bytes) {
    return (reg.bytes == 8 ? load_little<8>(bytes) : load_little<4>(bytes)) >> reg.shift & low_bits(reg.bits);
}

std::uint64_t Device::read(const RegisterRef& reg) {
    std::array<std::uint8_t, 8> bytes{};
    read_registers(reg.address, std::span(bytes).first(reg.bytes));
    return extract(reg, bytes.data());
}

void Device::write(const RegisterRef& reg, std::uint64_t value) {
    if (reg.bits < 8 * reg.bytes) {
        const std::uint64_t whole = read({reg.path, reg.address, reg.bytes, 0, 8 * reg.bytes});
        value = (whole & ~(low_bits(reg.bits) << reg.shift)) | value << reg.shift;
    }
    std::array<std::uint8_t, 8> bytes{};
    store_little<8>(bytes.data(), value);
    write_registers(reg.address, std::span(bytes).first(reg.bytes));
}

Device::Condition equals(RegisterRef reg, std::uint64_t value) {
    return {.reg = std::move(reg), .wanted = value, .text = fmt::format("is {}", value)};
}

}  // namespace twinbed
