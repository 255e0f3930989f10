#include "tb/os/text_file.h"

#include <algorithm>
#include <fstream>
#include <system_error>

#include <fmt/core.h>
#include <iconv.h>

#include "models/core/error.h"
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

std::int64_t size_of_regular(const std::filesystem::path& file) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);  // which fails for any other kind of file
    if (error) throw InputError(fmt::format("'{}' is missing or is not a regular file; check the path", file.string()));
    return static_cast<std::int64_t>(size);
}

}  // namespace

std::string read_start_of(const std::filesystem::path& file, std::int64_t most) {
    std::string text(std::min(size_of_regular(file), most), '\0');
    std::ifstream stream(file, std::ios::binary);
    if (!stream.read(text.data(), static_cast<std::streamsize>(text.size()))) {
        throw InputError(fmt::format("cannot read '{}'; check its permissions", file.string()));
    }
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return from_utf16(text);
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    return text;
}

std::string read_text_file(const std::filesystem::path& file, std::int64_t most) {
    if (size_of_regular(file) > most) {
        throw InputError(fmt::format("'{}' has more than {} bytes; shorten it", file.string(), group_digits(most)));
    }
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
