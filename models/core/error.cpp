#include "models/core/error.h"

namespace twinbed {
namespace {

std::string prefix(const Location& where) {
    std::string text = where.file;
    if (where.line > 0) text += ":" + std::to_string(where.line);
    if (!text.empty()) text += ": ";
    if (!where.key.empty()) text += where.key + ": ";
    return text;
}

}  // namespace

InputError::InputError(const Location& where, const std::string& message)
    : std::runtime_error(prefix(where) + message), located_(true) {}

}  // namespace twinbed
