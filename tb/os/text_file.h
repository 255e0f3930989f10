#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Text as people save it.

namespace twinbed {

/// Without a byte order mark, by which it knows UTF-16.
std::string as_utf8(std::string bytes);

/// Throws InputError unless it is a regular file of at most `most` bytes.
void refuse_larger(const std::filesystem::path& file, std::int64_t most);

/// Hands over a regular file's bytes piece by piece.
void scan_file(const std::filesystem::path& file, const std::function<void(std::string_view)>& take);

/// The start of a regular file, as UTF-8. It is all of it if that is at most `most` bytes.
std::string read_start_of(const std::filesystem::path& file, std::int64_t most);

/// The same, but it refuses a longer file.
std::string read_text_file(const std::filesystem::path& file, std::int64_t most, std::int64_t most_lines = INT64_MAX);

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
