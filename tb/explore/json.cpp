#include "tb/explore/json.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include <fmt/core.h>

#include "models/core/error.h"
#include "tb/os/text_file.h"
#include "tb/os/whole_file.h"

namespace twinbed::explore {
namespace {

/// Follows the levels of a text that comes in pieces. They need a limit, since the library copies values by recursion.
class Nesting {
public:
    static constexpr int deepest = 512;

    bool gets_too_deep(std::string_view piece) {
        return std::ranges::any_of(piece, [this](char letter) { return depth_after(letter) > deepest; });
    }

private:
    int depth_after(char letter) {
        if (std::exchange(is_escaped_, letter == '\\' && !is_escaped_)) return depth_;
        in_text_ ^= letter == '"';
        if (in_text_) return depth_;
        if (letter == ']' || letter == '}') --depth_;
        if (letter == '[' || letter == '{') ++depth_;
        return depth_;
    }

    int depth_ = 0;
    bool in_text_ = false;
    bool is_escaped_ = false;
};

void refuse_deep_json(const std::filesystem::path& file) {
    Nesting nesting;
    scan_file(file, [&](std::string_view piece) {
        if (nesting.gets_too_deep(piece))
            throw InputError({file.string()},
                             fmt::format("nested more than {} levels deep; is it the right file?", Nesting::deepest));
    });
}

// JSON holds only UTF-8, and a file's name may be any bytes. Those from 0x80 on become U+EF80 on, for private use.
constexpr char first_of_stand_in = '\xEE';

std::string with_stand_ins(const std::string& text) {
    if (dump(text) == Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore)) return text;
    std::string valid;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (byte >= 0x80) valid += {first_of_stand_in, static_cast<char>(0xBC | byte >> 6)};
        valid += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
    }
    return valid;
}

std::string without_stand_ins(const std::string& valid) {
    std::string text;
    for (std::size_t at = 0; at < valid.size(); ++at) {
        const bool stands_in = valid[at] == first_of_stand_in && (valid[at + 1] & 0xFE) == 0xBE;
        text += stands_in ? static_cast<char>((valid[at + 1] & 1) << 6 | valid[at + 2]) : valid[at];
        at += stands_in ? 2 : 0;
    }
    return text;
}

Json with_each_text(const Json& json, std::string (*change)(const std::string&)) {
    if (json.is_string()) return change(json.get_ref<const std::string&>());
    if (!json.is_structured()) return json;
    Json changed(json.type());
    for (const auto& item : json.items()) {
        (json.is_array() ? changed.emplace_back() : changed[change(item.key())]) = with_each_text(item.value(), change);
    }
    return changed;
}

}  // namespace

Json keeping_bytes(const Json& json) { return with_each_text(json, with_stand_ins); }
Json with_kept_bytes(const Json& json) { return with_each_text(json, without_stand_ins); }

Json read_json(const std::filesystem::path& file, const Words& skipped) {
    const auto keeps = [&](int depth, Json::parse_event_t event, const Json& key) {
        return depth != 1 || event != Json::parse_event_t::key ||
               std::ranges::count(skipped, key.get_ref<const std::string&>()) == 0;
    };
    // With a callback the parser is slow on long arrays.
    return Json::parse(read_whole_file(file).value_or(""), skipped.empty() ? Json::parser_callback_t() : keeps, false);
}

Json parse_stored(std::string_view text) {
    return Nesting().gets_too_deep(text) ? Json() : Json::parse(text, nullptr, false);
}

Json read_stored(const std::filesystem::path& file) {
    constexpr std::int64_t largest_stored = std::int64_t{2} << 30;
    refuse_larger(file, largest_stored);
    refuse_deep_json(file);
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
