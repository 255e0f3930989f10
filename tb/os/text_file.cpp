#include "tb/os/text_file.h"

#include <algorithm>
#include <fstream>
#include <system_error>

#include <fmt/core.h>
#include <iconv.h>

#include "models/core/error.h"
#include "models/core/quantity.h"
#include "models/core/text.h"
#include "platforms/inputs.h"

namespace twinbed {
namespace {

/// It stops at what is not UTF-16, and says so with a character that no line may hold.
std::string from_utf16(std::string bytes) {
    std::string text(bytes.size() * 2, '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t in_left = bytes.size();
    std::size_t out_left = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1) throw InputError("cannot read UTF-16; save it as UTF-8");
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    text.resize(text.size() - out_left);
    if (in_left > 0) text += '\0';
    return text;
}

/// std::count() takes a second for a gigabyte, and find() a fraction of that.
std::int64_t count_byte(std::string_view text, char byte) {
    std::int64_t count = 0;
    for (std::size_t at = text.find(byte); at != std::string_view::npos; at = text.find(byte, at + 1)) ++count;
    return count;
}

/// Before the file is loaded, which for a trace can take more memory than there is.
void refuse_more_lines(const std::filesystem::path& file, std::int64_t most) {
    std::int64_t feeds = 0;
    std::int64_t returns = 0;
    scan_file(file, [&](std::string_view chunk) {
        feeds += count_byte(chunk, '\n');
        returns += count_byte(chunk, '\r');
        if (std::max(feeds, returns) > most)
            throw InputError(fmt::format("'{}' has more than {} lines; shorten it", file.string(), group_digits(most)));
    });
}

}  // namespace

std::string as_utf8(std::string bytes) {
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return from_utf16(std::move(bytes));
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
    return bytes;
}

void refuse_larger(const std::filesystem::path& file, std::int64_t most) {
    if (size_of_input(file) <= most) return;
    throw InputError(fmt::format("'{}' is larger than the limit of {}; shorten it, if it is the right file",
                                 file.string(), format_size(most)));
}

void scan_file(const std::filesystem::path& file, const std::function<void(std::string_view)>& take) {
    std::ifstream stream(file, std::ios::binary);
    std::string chunk(1 << 16, '\0');
    while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0)
        take(std::string_view(chunk).substr(0, stream.gcount()));
}

std::string read_start_of(const std::filesystem::path& file, std::int64_t most) {
    std::string text(std::min(size_of_input(file), most), '\0');
    std::ifstream stream(file, std::ios::binary);
    if (!stream.read(text.data(), static_cast<std::streamsize>(text.size()))) {
        throw InputError(fmt::format("cannot read '{}' to its end; copy it again", file.string()));
    }
    return as_utf8(std::move(text));
}

std::string read_text_file(const std::filesystem::path& file, std::int64_t most, std::int64_t most_lines) {
    refuse_larger(file, most);
    if (size_of_input(file) > most_lines) refuse_more_lines(file, most_lines);
    return read_start_of(file, most);
}

std::filesystem::path find_named_file(const std::string& name, const std::filesystem::path& named_in) {
    std::error_code error;
    const std::filesystem::path beside = locate_input(named_in.parent_path(), name);
    return std::filesystem::exists(beside, error) ? beside : locate_input({}, name);
}

std::string_view take_line(std::string_view& text) {
    std::size_t end = 0;
    while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return trim(line);
}

std::string_view take_word(std::string_view& text) {
    const auto is_blank = [&](std::size_t at) { return text[at] == ' ' || text[at] == '\t'; };
    while (!text.empty() && is_blank(0)) text.remove_prefix(1);
    std::size_t end = 0;
    while (end < text.size() && !is_blank(end)) ++end;
    const std::string_view word = text.substr(0, end);
    text.remove_prefix(end);
    return word;
}

std::vector<std::string> split_at(std::string_view text, std::string_view separators) {
    std::vector<std::string> parts;
    while (true) {
        const std::size_t end = text.find_first_of(separators);
        parts.emplace_back(trim(text.substr(0, end)));
        if (end == std::string_view::npos) return parts;
        text.remove_prefix(end + 1);
    }
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 60;
    std::string shown(text.substr(0, longest));
    for (char& letter : shown) {
        if (letter < ' ' || letter > '~') letter = '?';
    }
    return "'" + shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace twinbed
