#include <cstdlib>

#include <fmt/core.h>

#include "platforms/library.h"
#include "tb/os/process.h"
#include "tools/cli/commands.h"

namespace twinbed {

int python_command(std::vector<std::string> arguments) {
    prepend_to_variable("PYTHONPATH", data_folder() / "tools" / "python");
    setenv("TWINBED", own_program().c_str(), 1);
    arguments.insert(arguments.begin(), {"python3", "-m", "twinbed.launch"});
    throw InputError(fmt::format("cannot start python3 ({}); install it", become(arguments)));
}

}  // namespace twinbed
