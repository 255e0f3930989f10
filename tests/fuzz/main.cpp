#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>

#include "platforms/inputs.h"
#include "tests/fuzz/targets.h"

namespace twinbed::fuzz {

std::string save(const std::string& name, std::string_view bytes) {
    std::filesystem::remove(name);
    std::ofstream(name, std::ios::binary) << bytes;
    return name;
}

void require(bool holds, const char* what) {
    if (holds) return;
    std::cerr << "It does not hold that " << what << ".\n";
    std::abort();
}

namespace {

using FuzzTarget = void (*)(std::string_view);

FuzzTarget choose_fuzz_target() {
    const std::map<std::string, FuzzTarget> targets{{"quantities", quantities}, {"scenarios", scenarios},
                                                    {"tables", tables},         {"frames", frames},
                                                    {"protocols", protocols},   {"firmware", firmware}};
    const char* name = std::getenv("TWINBED_FUZZ_TARGET");
    const char* scratch = std::getenv(input_root_variable);
    require(name && scratch && targets.contains(name), "tools/fuzz has started this, with the name of a target");
    // That variable also keeps the absolute paths of an input inside the folder.
    std::filesystem::current_path(scratch);
    return targets.at(name);
}

}  // namespace
}  // namespace twinbed::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const auto target = twinbed::fuzz::choose_fuzz_target();
    twinbed::fuzz::unless_refused([&] { target({reinterpret_cast<const char*>(data), size}); });
    return 0;
}
