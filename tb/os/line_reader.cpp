#include "tb/os/line_reader.h"

#include <fmt/core.h>

#include "models/core/quantity.h"
#include "platforms/inputs.h"

namespace twinbed {
namespace {

constexpr std::streamsize longest_stored_line = 16 << 20;

}  // namespace

LineReader::LineReader(const std::filesystem::path& file)
    : where_{file.string()}, line_(new char[longest_stored_line + 1]) {
    size_of_input(file);  // which refuses a pipe, before that could block
    stream_.open(file, std::ios::binary);
}

std::optional<std::string_view> LineReader::next() {
    const std::streamsize taken = stream_.getline(line_.get(), longest_stored_line + 1).gcount();
    if (stream_.bad()) throw InputError({where_.file}, "cannot read this file to its end; copy it again");
    if (taken == 0) return std::nullopt;
    ++where_.line;
    if (stream_.fail()) {
        throw InputError(where_, fmt::format("this line is longer than {}, so the file is damaged; copy it again, or "
                                             "remove it",
                                             format_size(longest_stored_line)));
    }
    return std::string_view(line_.get(), taken - (was_cut_short() ? 0 : 1));
}

}  // namespace twinbed
