#include "tb/workloads/nvme/pcopybw_options.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include <fmt/core.h>

namespace twinbed::nvme {

PcopybwOptions::Values PcopybwOptions::read() const {
    Values values{*pairs_, *size_, *copy_size_, *offset_, *reads_, *writes_, *check_};
    apply_command_line(values);
    values.pairs = std::clamp<std::int64_t>(values.pairs, 1, most_pairs);
    if (values.copy_size == 0) values.copy_size = values.size;
    if (values.reads == 0) values.reads = 1000;
    if (values.writes == 0) values.writes = 100;

    // These two have the original's words, for which users' scripts may look.
    if (values.offset % 4 != 0)
        blame(offset_).refuse(fmt::format("ERROR: offset must be multiple of 4 bytes; it is {}", values.offset));
    if (values.offset + values.copy_size > values.size) {
        blame(values.offset > 0 ? offset_ : copy_size_)
            .refuse(fmt::format("ERROR: offset + copy size run past the end of the buffer; {} + {} is more than {}, so "
                                "give a smaller copy_size",
                                values.offset, values.copy_size, values.size));
    }
    if (values.size == 0) blame_size().refuse("the size is 0, so there is nothing to copy; give one, such as 128 KiB");
    return values;
}

/// As getopt() reads it: flags may share a word, and a number may follow its letter at once.
void PcopybwOptions::apply_command_line(Values& values) const {
    std::istringstream words(*args_);
    for (std::string word; words >> word;) {
        if (word.size() < 2 || word[0] != '-') refuse_option(word);
        const std::size_t letter = word.find_first_not_of('n', 1);
        if (letter != 1) values.check = false;
        if (letter == std::string::npos) continue;
        std::string number = word.substr(letter + 1);
        const bool takes_number = std::string_view("skmgcodwr").find(word[letter]) != std::string_view::npos;
        if (!takes_number || (number.empty() && !(words >> number))) refuse_option(word);
        apply(word[letter], number, values);
    }
}

void PcopybwOptions::apply(char letter, const std::string& number, Values& values) const {
    constexpr std::int64_t largest = std::int64_t{1} << 44;
    const int shift = letter == 'k' ? 10 : letter == 'm' ? 20 : letter == 'g' ? 30 : 0;
    const std::int64_t value = std::strtoll(number.c_str(), nullptr, 0);  // junk is 0, as in the original
    if (value < 0 || value > largest >> shift)
        args_.refuse(fmt::format("-{} {} is out of range; give 0 to {}", letter, number, largest >> shift));
    switch (letter) {
        case 'c': values.copy_size = value; break;
        case 'o': values.offset = value; break;
        case 'd': values.pairs = value; break;
        case 'w': values.reads = value; break;
        case 'r': values.writes = value; break;
        default: values.size = value << shift;
    }
}

void PcopybwOptions::refuse_option(const std::string& word) const {
    args_.refuse(fmt::format(
        "{}usage: [-s|-k|-m|-g size] [-c copy size] [-o offset] [-d pairs] [-w file reads] [-r file writes] [-n]",
        word == "-h" ? "" : "ERROR: invalid option '" + word + "'; "));
}

}  // namespace twinbed::nvme
