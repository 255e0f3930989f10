#include "platforms/inputs.h"

#include <cstdlib>

namespace twinbed {
namespace {

std::set<std::filesystem::path> inputs_so_far;

}  // namespace

std::filesystem::path locate_input(const std::filesystem::path& folder, const std::filesystem::path& name) {
    const char* root = std::getenv(input_root_variable);
    std::filesystem::path path = root && name.is_absolute() ? root / name.relative_path() : folder / name;
    inputs_so_far.insert(path);
    return path;
}

const std::set<std::filesystem::path>& located_inputs() { return inputs_so_far; }

}  // namespace twinbed
