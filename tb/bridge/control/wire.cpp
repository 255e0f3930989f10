#include "tb/bridge/control/wire.h"

#include <cstdlib>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "platforms/inputs.h"
#include "tb/os/text_file.h"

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
    std::string token(trim(as_utf8(read_small_input(file, largest_access))));
    if (!token.empty()) return token;
    throw InputError(
        fmt::format("cannot read a token from '{}'; name a file that holds a secret of up to 4 KiB", file));
}

}  // namespace twinbed::control
