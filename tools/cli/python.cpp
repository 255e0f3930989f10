#include <cstdlib>

#include <fmt/core.h>

#include "platforms/library.h"
#include "tb/os/process.h"
#include "tools/cli/commands.h"

namespace twinbed {
namespace {

[[noreturn]] void become_python(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "python3");
    throw InputError(fmt::format("cannot start python3 ({}); install it", become(arguments)));
}

}  // namespace

int python_command(std::vector<std::string> arguments) {
    prepend_to_variable("PYTHONPATH", data_folder() / "tools" / "python");
    setenv("TWINBED", own_program().c_str(), 1);
    arguments.insert(arguments.begin(), {"-m", "twinbed.launch"});
    become_python(std::move(arguments));
}

int aoc_command(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), data_folder() / "tools" / "opencl" / "aoc");
    become_python(std::move(arguments));
}

}  // namespace twinbed
