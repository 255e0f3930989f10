#include "tb/scenario/plugins.h"

#include <algorithm>
#include <sstream>
#include <typeindex>

#include <dlfcn.h>
#include <fmt/core.h>

#include "models/core/model.h"
#include "models/core/text.h"
#include "models/gpu/kernel.h"
#include "platforms/inputs.h"
#include "tb/scenario/steps.h"

namespace twinbed {
namespace {

constexpr const char* plugins_variable = "TWINBED_PLUGINS";

std::vector<std::string> plugin_files;

/// Every name that YAML can use, such as "model 'alveo'", with the type that stands behind it.
using Catalogue = std::map<std::string, std::type_index>;

template <class Kinds>
void add_kinds(Catalogue& catalogue, const char* noun) {
    for (const auto& [name, entry] : Kinds::entries())
        catalogue.insert_or_assign(fmt::format("{} '{}'", noun, name), entry.make.target_type());
}

Catalogue current_catalogue() {
    Catalogue catalogue;
    for (const auto& step : built_in_steps()) catalogue.emplace(fmt::format("step '{}'", step.first), typeid(void));
    add_kinds<Models>(catalogue, "model");
    add_kinds<Workloads>(catalogue, "step");
    add_kinds<gpu::Kernels>(catalogue, "GPU kernel");
    return catalogue;
}

/// A plugin needs a symbol that is named after the headers it was built with, so a stale one fails before it runs.
std::string explain_load_failure(const std::string& reason) {
    const std::size_t symbol = reason.find("undefined symbol");
    if (symbol != std::string::npos && reason.find("twinbed", symbol) != std::string::npos)
        return "it was built for another release of twinbed; build it again, with this one's headers";
    return fmt::format("it cannot be loaded ({}); name the .so file of a library that links twinbed::plugin", reason);
}

void open_plugin(const std::filesystem::path& file) {
    std::error_code missing;
    if (!std::filesystem::is_regular_file(file, missing))
        throw InputError("there is no such file; build the plugin, or correct the path");
    const Catalogue before = current_catalogue();
    if (!dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) throw InputError(explain_load_failure(dlerror()));
    const Catalogue after = current_catalogue();
    for (const auto& [name, type] : before) {
        if (after.at(name) != type) throw InputError(fmt::format("there is a {} already; rename this one", name));
    }
    if (after.size() == before.size()) {
        throw InputError(
            "it adds nothing; define a Models::Add or a Workloads::Add in it, and do not hide twinbed's symbols with "
            "-fvisibility=hidden");
    }
}

void load_plugin_for(const Location& where, const std::string& name) {
    const std::filesystem::path file = locate_input({}, std::filesystem::absolute(name.empty() ? "." : name));
    const auto is_same = [&](const std::string& loaded) {
        std::error_code missing;
        return std::filesystem::equivalent(locate_input({}, loaded), file, missing);
    };
    if (std::ranges::any_of(plugin_files, is_same)) return;
    located_at(where, [&] { open_plugin(file); });
    plugin_files.push_back(std::filesystem::absolute(name));
    if (plugin_files.back().find(':') != std::string::npos)
        throw InputError(where, "the path of a plugin cannot hold a colon; move or rename it");
    setenv(plugins_variable, join(plugin_files, ":").c_str(), 1);
}

}  // namespace

void load_plugin(const std::string& file) { load_plugin_for({"--plugin " + file}, file); }

void load_inherited_plugins() {
    const char* inherited = std::getenv(plugins_variable);
    std::istringstream files(inherited ? inherited : "");
    for (std::string file; std::getline(files, file, ':');) {
        if (!file.empty()) load_plugin_for({fmt::format("{}={}", plugins_variable, file)}, file);
    }
}

const std::vector<std::string>& loaded_plugins() { return plugin_files; }

}  // namespace twinbed
