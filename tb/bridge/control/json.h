#pragma once

// Only for sources: the library is slow to compile.

#include <nlohmann/json.hpp>

#include "models/core/error.h"

namespace twinbed::control {

using Json = nlohmann::ordered_json;

/// A peer's text. Copying a deep value would overflow the stack. Throws InputError or Json::exception.
inline Json parse_message(const std::string& text) {
    return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
        if (depth > 16) throw InputError("the JSON is nested more than 16 deep");
        return true;
    });
}

inline std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace twinbed::control
