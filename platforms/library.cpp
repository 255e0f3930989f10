#include "platforms/library.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/core/text.h"
#include "platforms/yaml.h"

namespace twinbed {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_extends_chain = 32;

struct KindInfo {
    const char* noun;
    const char* folder;
    std::vector<std::string> keys;
};

std::vector<std::string> preset_keys() {
    std::vector<std::string> keys{"model", "scenario"};
    keys.insert(keys.end(), preset_groups.begin(), preset_groups.end());
    return keys;
}

const KindInfo& info(FileKind kind) {
    static const std::vector<KindInfo> table{
        {"scenario", "scenarios", {"platform", "set", "steps", "faults", "expect", "published", "sweep"}},
        {"platform", "platforms", {"components", "links", "connect", "repeat"}},
        {"design", "platforms/designs", {"components", "connect", "ports", "repeat", "incomplete"}},
        {"preset", "platforms/presets", preset_keys()},
    };
    return table.at(static_cast<std::size_t>(kind));
}

bool is_file(const fs::path& path) {
    std::error_code unreachable;
    return fs::exists(path, unreachable) && !fs::is_directory(path, unreachable);
}

void check_keys(FileKind kind, const Node& document) {
    std::vector<std::string> keys{"twinbed", "title", "description", "extends", "vars"};
    keys.insert(keys.end(), info(kind).keys.begin(), info(kind).keys.end());
    document.allow(keys);
}

void require_own_format(const Node& version) {
    if (version.text() == std::to_string(format_version)) return;
    version.refuse(fmt::format("this twinbed reads format {}, not '{}'; correct the number, or use a later release",
                               format_version, version.text()));
}

Node read_document(const fs::path& file) {
    Node document = read_yaml(file);
    if (document.kind() != Node::Kind::map) document.refuse("this is no twinbed file, which starts with 'twinbed: 1'");
    // A result holds the scenario that repeats it.
    const Node* of_result = document.find("twinbed") ? nullptr : document.find("format");
    if (of_result) require_own_format(*of_result);
    if (of_result && document.find("config")) document = Node(document["config"]);
    const Node* version = document.find("twinbed");
    if (!version)
        document.refuse(
            fmt::format("the format version is missing; start the file with 'twinbed: {}'", format_version));
    require_own_format(*version);
    return document;
}

/// Maps merge key by key, and an empty value removes its key. Anything else replaces what was there.
Node merge(Node base, const Node& derived) {
    if (base.kind() != Node::Kind::map || derived.kind() != Node::Kind::map) return derived;
    base.where = derived.where;
    for (const Node& entry : derived.map()) {
        if (entry.kind() == Node::Kind::nothing && base.find(entry.key)) {
            base.erase(entry.key);
        } else {
            base.put(entry.key, merge(base[entry.key], entry));
        }
    }
    return base;
}

/// A parameter stands in one group of a preset, so one that is given anew leaves the group that it was in.
void forget_replaced_values(Node& base, const Node& derived) {
    for (const char* group : preset_groups) {
        for (const Node& value : derived[group].map()) {
            for (const char* earlier : preset_groups) {
                if (earlier == group || !base[earlier].find(value.key)) continue;
                Node rest = base[earlier];
                rest.erase(value.key);
                base.put(earlier, rest);
            }
        }
    }
}

fs::path require_file(FileKind kind, const Node& reference) {
    if (const auto file = find_file(kind, reference)) return *file;
    reference.refuse(fmt::format("'{}' is neither a file nor a shipped {}; {}", reference.text(), info(kind).noun,
                                 suggest(reference.text(), shipped_names(kind))));
}

void enter(std::vector<fs::path>& chain, const fs::path& file, const Node& reference) {
    const bool is_cycle = std::ranges::any_of(chain, [&](const fs::path& seen) { return fs::equivalent(seen, file); });
    chain.push_back(file);
    if (is_cycle) {
        const std::vector<std::string> names(chain.begin(), chain.end());
        reference.refuse(fmt::format("'extends' goes in a cycle: {}; remove one of them", join(names, " -> ")));
    }
    if (chain.size() > longest_extends_chain) {
        reference.refuse(fmt::format("more than {} files extend each other; merge some", longest_extends_chain));
    }
}

Node load(FileKind kind, const Node& reference, std::vector<fs::path>& chain) {
    Node document = reference;
    if (reference.kind() != Node::Kind::map) {
        enter(chain, require_file(kind, reference), reference);
        document = read_document(chain.back());
    }
    check_keys(kind, document);
    const Node* parent = document.find("extends");
    if (!parent) return document;
    parent->text();
    Node base = load(kind, *parent, chain);
    // Measurements do not hold for a different experiment.
    for (const char* key : {"platform", "set", "steps", "faults"}) {
        if (document.find(key)) base.erase("published");
    }
    if (kind == FileKind::preset) forget_replaced_values(base, document);
    // Nor does a study, and one of its own is not more of the same.
    for (const char* key : {"platform", "steps", "sweep"}) {
        if (document.find(key)) base.erase("sweep");
    }
    base.erase("incomplete");
    document.erase("extends");
    return merge(std::move(base), document);
}

}  // namespace

fs::path data_folder() {
    static const fs::path folder = [] {
        std::error_code unreachable;
        const fs::path installed = fs::read_symlink("/proc/self/exe", unreachable).parent_path().parent_path();
        // The last is a checkout that has moved, together with its build folder.
        for (const fs::path& home : {installed, fs::path(TWINBED_DATA_FOLDER), installed.parent_path()}) {
            if (fs::is_directory(home / "tb/output/page", unreachable)) return home;
        }
        throw InputError(fmt::format("the shipped files are missing from {}; install twinbed again, with all its files",
                                     installed.string()));
    }();
    return folder;
}

std::vector<std::string> shipped_names(FileKind kind) {
    const fs::path folder = data_folder() / info(kind).folder;
    std::vector<std::string> names;
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, missing)) {
        const bool nested = entry.path().parent_path() != folder;
        if (entry.path().extension() != ".yaml" || (nested && kind != FileKind::scenario)) continue;
        names.push_back(entry.path().lexically_relative(folder).replace_extension().string());
    }
    std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(fs::path(name).parent_path(), name); });
    return names;
}

fs::path shipped_path(FileKind kind, const std::string& name) {
    return data_folder() / info(kind).folder / (name + ".yaml");
}

const char* noun(FileKind kind) { return info(kind).noun; }

std::optional<FileKind> kind_of(const Node& reference) {
    Node next = reference;
    for (std::size_t step = 0; step < longest_extends_chain && is_file(next.path()); ++step) {
        const Node document = read_document(next.path());
        const auto has_any = [&](const std::vector<std::string>& keys) {
            return std::ranges::any_of(keys, [&](const std::string& key) { return document.find(key); });
        };
        if (has_any({"model", "source", "datasheet", "fitted", "assumed"})) return FileKind::preset;
        // Both presets and scenarios have `set`, so with that alone it is for the parent to tell.
        const bool only_sets =
            has_any({"extends"}) && !has_any({"platform", "steps", "faults", "expect", "published", "sweep"});
        if (!only_sets && has_any(info(FileKind::scenario).keys)) return FileKind::scenario;
        if (has_any({"links"})) return FileKind::platform;
        if (has_any({"ports"})) return FileKind::design;
        if (!has_any({"extends"})) return has_any({"components", "repeat"}) ? FileKind::platform : FileKind::scenario;
        next = document["extends"];
    }
    for (const FileKind kind : file_kinds) {
        if (is_file(shipped_path(kind, next.text()))) return kind;
    }
    // Loading it as a scenario reports a cycle, or a parent that is missing.
    return is_file(reference.path()) ? std::optional(FileKind::scenario) : std::nullopt;
}

std::optional<fs::path> find_file(FileKind kind, const Node& reference) {
    for (const fs::path& file : {reference.path(), shipped_path(kind, reference.text())}) {
        if (is_file(file)) return file;
    }
    return std::nullopt;
}

Node load_document(FileKind kind, const Node& reference) {
    std::vector<fs::path> chain;
    return load(kind, reference, chain);
}

}  // namespace twinbed
