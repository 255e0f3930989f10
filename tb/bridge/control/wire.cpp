#include "tb/bridge/control/wire.h"

#include <cstdlib>
#include <fstream>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"

namespace twinbed::control {

std::string Greeting::fault() const {
    const Greeting own;
    if (magic != own.magic) {
        return fmt::format("does not speak twinbed's control protocol: it began with '{}'",
                           printable({magic.data(), magic.size()}));
    }
    if (version == own.version) return "";
    return fmt::format("speaks version {} of the control protocol, and this twinbed version {}", version, own.version);
}

std::string read_token(const std::string& file) {
    const char* variable = std::getenv("TWINBED_TOKEN");
    if (file.empty()) return std::string(trim(variable ? variable : ""));
    std::ifstream stream(file, std::ios::binary);
    std::string text(largest_access + 1, '\0');
    stream.read(text.data(), std::ssize(text));
    text.resize(stream.gcount());
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    const std::string_view token =
        trim(std::string_view(text).substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
    if (!token.empty() && text.size() <= largest_access) return std::string(token);
    throw InputError(
        fmt::format("cannot read a token from '{}'; name a file that holds a secret of up to 4 KiB", file));
}

}  // namespace twinbed::control
