#include <fstream>

#include <fmt/core.h>

#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/output/files.h"
#include "tb/scenario/schema.h"
#include "tools/cli/commands.h"

namespace twinbed {
namespace {

constexpr const char* schema_name = "twinbed.schema.json";

FileKind kind_of_shipped(const std::string& name) {
    for (const FileKind kind : file_kinds) {
        if (std::ranges::count(shipped_names(kind), name) > 0) return kind;
    }
    throw InputError(fmt::format("nothing that is shipped is called '{}'; {}", name, suggest(name, all_file_names())));
}

/// Published figures hold for the experiment that was measured, and not for one that has been edited.
std::string without_published(const std::filesystem::path& shipped) {
    std::ifstream file(shipped);
    std::string text;
    bool is_published = false;
    for (std::string line; std::getline(file, line);) {
        if (!line.empty() && line[0] >= 'a' && line[0] <= 'z') is_published = line.starts_with("published:");
        if (!is_published) text += line + "\n";
    }
    return text;
}

std::filesystem::path free_file_for(const std::string& name, std::filesystem::path file) {
    std::error_code unreachable;
    if (file.empty() || std::filesystem::is_directory(file, unreachable))
        file /= std::filesystem::path(name + ".yaml").filename();
    if (!file.has_extension()) file += ".yaml";
    if (std::filesystem::exists(std::filesystem::symlink_status(file, unreachable)))
        throw InputError({file}, fmt::format("this file exists; name another, as in: twinbed new {} mine.yaml", name));
    return file;
}

}  // namespace

int new_command(const std::string& name, const std::string& file) {
    const FileKind kind = kind_of_shipped(name);
    const std::filesystem::path copy = free_file_for(name, file);
    const std::filesystem::path schema = copy.parent_path() / schema_name;
    std::error_code unreachable;
    if (copy.has_parent_path()) std::filesystem::create_directories(copy.parent_path(), unreachable);
    write_file(copy, fmt::format("# yaml-language-server: $schema={}\n{}", schema_name,
                                 without_published(shipped_path(kind, name))));
    if (!std::filesystem::exists(schema, unreachable)) write_file(schema, json_schema());
    print(
        fmt::format("{} is a copy of the {} {}. Editors complete it from {}.\nEdit it, and pass it to 'twinbed {}'.\n",
                    copy.string(), noun(kind), name, schema.string(), kind == FileKind::scenario ? "run" : "check"));
    return exit_status::passed;
}

int schema_command() {
    print(json_schema());
    return exit_status::passed;
}

}  // namespace twinbed
