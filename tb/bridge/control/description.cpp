#include "tb/bridge/control/description.h"

#include "platforms/platform.h"
#include "tb/bridge/control/json.h"

namespace twinbed::control {
namespace {

using Metadata = Device::Metadata;

std::string model_at(const Platform& platform, const std::string& path) {
    const auto part = std::ranges::find(platform.parts(), path, &Platform::Part::path);
    return part == platform.parts().end() ? "" : part->model;
}

Json register_to_json(const std::string& name, std::uint64_t base, const Metadata::Entry& entry) {
    Json fields = Json::array();
    for (const Field& field : entry.fields)
        fields.push_back({{"name", field.name}, {"shift", field.shift}, {"bits", field.bits}});
    return {{"name", name},
            {"offset", entry.address - base},
            {"bytes", entry.bytes},
            {"count", entry.count},
            {"stride", entry.stride},
            {"access", std::array{"rw", "r", "w"}.at(static_cast<std::size_t>(entry.access))},
            {"pointer", entry.pointer},
            {"doc", entry.doc},
            {"fields", fields}};
}

Json kernels_to_json(const Platform& platform, const Metadata& device) {
    Json kernels = Json::array();
    for (const auto& [kernel, base] : device.kernels) {
        std::multimap<std::uint64_t, Json> by_address;
        for (const auto& [name, entry] : device.registers) {
            if (name.substr(0, name.rfind('.')) == kernel)
                by_address.emplace(entry.address, register_to_json(name.substr(kernel.size() + 1), base, entry));
        }
        Json registers = Json::array();
        for (auto& entry : by_address) registers.push_back(std::move(entry.second));
        kernels.push_back({{"name", kernel},
                           {"model", model_at(platform, device.name + "." + kernel)},
                           {"base", base},
                           {"size", device.kernel_range},
                           {"registers", std::move(registers)}});
    }
    return kernels;
}

/// Throws for what could not be accessed.
Metadata::Entry register_from_json(const Json& json, std::uint64_t base) {
    Metadata::Entry entry{
        base + json.at("offset").get<std::uint64_t>(), json.at("bytes"), json.at("count"), json.at("stride"), {}};
    entry.pointer = json.value("pointer", false);
    bool is_sound = (entry.bytes == 4 || entry.bytes == 8) && entry.count >= 1 && entry.stride >= 0;
    for (const Json& field : json.value("fields", Json::array())) {
        const Field& added = entry.fields.emplace_back(Field{field.at("name"), field.at("shift"), field.at("bits")});
        is_sound = is_sound && added.shift >= 0 && added.bits >= 1 && added.bits <= 8 * entry.bytes - added.shift;
    }
    if (!is_sound) throw std::range_error("register");
    return entry;
}

Metadata device_from_json(const Json& json) {
    Metadata device{json.at("name"), {json.at("clock_hz")}, {json.at("nominal_clock_hz")}, 0, {}, {}};
    device.revision = json.value("revision", "");
    const double slowest = json.value("model", "") == "alveo" ? 1e3 : 0;
    if (std::min(device.clock, device.nominal_clock).value < slowest) throw std::range_error("clock");
    for (const Json& kernel : json.at("kernels")) {
        const std::string name = kernel.at("name");
        const std::uint64_t base = device.kernels[name] = kernel.at("base");
        device.kernel_range = std::max<std::uint64_t>(device.kernel_range, kernel.at("size"));
        for (const Json& reg : kernel.at("registers"))
            device.registers[name + "." + reg.at("name").get<std::string>()] = register_from_json(reg, base);
    }
    return device;
}

}  // namespace

std::string write_description(const Platform& platform, const std::vector<Device*>& devices, const char* time_policy) {
    Json list = Json::array();
    for (const Device* device : devices) {
        const Metadata& known = device->metadata();
        list.push_back({{"name", known.name},
                        {"model", model_at(platform, known.name)},
                        {"host", known.host},
                        {"revision", known.revision},
                        {"clock_hz", known.clock.value},
                        {"nominal_clock_hz", known.nominal_clock.value},
                        {"kernels", kernels_to_json(platform, known)}});
    }
    return text_of({{"server", "twinbed"}, {"time", time_policy}, {"devices", std::move(list)}});
}

std::optional<Description> read_description(const std::string& text) {
    try {
        const Json json = parse_message(text);
        Description description{json.at("time") == "lockstep" ? "lockstep" : "paced", {}};
        for (const Json& device : json.at("devices")) description.devices.push_back(device_from_json(device));
        return description;
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

}  // namespace twinbed::control
