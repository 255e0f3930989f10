#pragma once

#include <array>
#include <optional>

#include "platforms/node.h"

// Finds and loads the files that users write and that twinbed ships.

namespace twinbed {

enum class FileKind { scenario, platform, design, preset };

inline constexpr std::array file_kinds{FileKind::scenario, FileKind::platform, FileKind::design, FileKind::preset};

/// The keys under which a preset holds parameters. All but the first say where the values come from.
inline constexpr std::array preset_groups{"set", "source", "datasheet", "fitted", "assumed"};

inline constexpr int format_version = 1;

/// The folder that holds scenarios/ and all else that is shipped: PREFIX/lib/twinbed, or the checkout.
std::filesystem::path data_folder();

/// The names of the shipped files of a kind, in order.
std::vector<std::string> shipped_names(FileKind kind);

std::filesystem::path shipped_path(FileKind kind, const std::string& name);

/// Such as "scenario".
const char* noun(FileKind kind);

/// What a path or a shipped name refers to, going by its keys. Empty if there is no such file.
std::optional<FileKind> kind_of(const Node& reference);

/// The file that a path or a shipped name refers to. A file at that path wins.
std::optional<std::filesystem::path> find_file(FileKind kind, const Node& reference);

/// The contents of a file, or of a map written in its place, with `extends` applied and the top-level keys checked.
Node load_document(FileKind kind, const Node& reference);

}  // namespace twinbed
