#include <cerrno>
#include <cstdlib>

#include <fmt/core.h>
#include <unistd.h>

#include "platforms/library.h"
#include "tools/cli/commands.h"

namespace twinbed {

int python_command(const std::vector<std::string>& arguments) {
    const char* others = std::getenv("PYTHONPATH");
    const std::string package = (data_folder() / "tools" / "python").string();
    setenv("PYTHONPATH", (others && *others != 0 ? package + ":" + others : package).c_str(), 1);
    setenv("TWINBED", std::filesystem::read_symlink("/proc/self/exe").c_str(), 1);

    std::vector<std::string> words{"python3", "-m", "twinbed.launch"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> line;
    line.reserve(words.size() + 1);
    for (std::string& word : words) line.push_back(word.data());
    line.push_back(nullptr);
    execvp(line[0], line.data());
    throw InputError(fmt::format("cannot start python3 ({}); install it", std::generic_category().message(errno)));
}

}  // namespace twinbed
