#include "tb/explore/json.h"

#include <fstream>

#include <fmt/core.h>

#include "models/core/error.h"
#include "tb/os/whole_file.h"

namespace twinbed::explore {

Json read_json(const std::filesystem::path& file, const Words& skipped) {
    const auto keeps = [&](int depth, Json::parse_event_t event, const Json& key) {
        return depth != 1 || event != Json::parse_event_t::key ||
               std::ranges::count(skipped, key.get_ref<const std::string&>()) == 0;
    };
    // With a callback the parser is slow on long arrays.
    return Json::parse(read_whole_file(file).value_or(""), skipped.empty() ? Json::parser_callback_t() : keeps, false);
}

Json read_stored(const std::filesystem::path& file) {
    if (!std::ifstream(file)) {
        throw InputError({file.string()},
                         fmt::format("it cannot be read ({}); check the path, and that you may open it",
                                     std::generic_category().message(errno)));
    }
    Json json = read_json(file);
    if (!json.is_object() || !json["format"].is_number_integer())
        throw InputError({file.string()},
                         "this file is damaged, or twinbed did not write it; copy it again, or make it anew");
    if (json["format"] != stored_format) {
        throw InputError({file.string()}, fmt::format("this twinbed reads format {}, not {}; use a later release",
                                                      stored_format, dump(json["format"])));
    }
    return json;
}

std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

Json json_number(std::optional<double> value) {
    if (!value || !std::isfinite(*value)) return nullptr;
    if (*value == std::round(*value) && std::abs(*value) < 0x1p53) return static_cast<std::int64_t>(*value);
    return *value;
}

Unit unit_with_symbol(const std::string& symbol) { return parse_measure("1 " + symbol).unit.value_or(Unit::ratio); }

std::string digest(std::istream&& bytes) {
    std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
    std::string chunk(1 << 16, '\0');
    while (bytes.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
        for (const unsigned char byte : std::string_view(chunk.data(), bytes.gcount()))
            hash = (hash ^ byte) * 0x100000001b3;
    }
    return fmt::format("{:016x}", hash);
}

}  // namespace twinbed::explore
