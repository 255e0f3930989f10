#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Text as people save it.

namespace twinbed {

/// The start of a regular file, as UTF-8 without a byte order mark. It is all of it if that is at most `most` bytes.
std::string read_start_of(const std::filesystem::path& file, std::int64_t most);

/// The same, but it refuses a longer file.
std::string read_text_file(const std::filesystem::path& file, std::int64_t most);

/// Finds a file that another one names: beside that one, or else in the working directory.
std::filesystem::path find_named_file(const std::string& name, const std::filesystem::path& named_in);

/// Removes the first line from `text`, whether it ends in LF, CRLF or CR, and returns it trimmed.
std::string_view take_line(std::string_view& text);

/// Removes the first word from `text`. It is empty if there is none.
std::string_view take_word(std::string_view& text);

/// The parts between the separators, trimmed. Empty ones are kept.
std::vector<std::string> split_at(std::string_view text, std::string_view separators);

/// A user's text for a message: in quotes, short and printable.
std::string excerpt(std::string_view text);

}  // namespace twinbed
