#include "tb/workloads/fio/iolog.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "tb/os/text_file.h"
#include "tb/workloads/fio/values.h"

namespace twinbed::fio {
namespace {

constexpr std::int64_t largest_iolog = std::int64_t{1} << 30;
constexpr int most_iolog_lines = 20'000'000;
constexpr std::int64_t latest_microsecond = longest_run.ps / (1_us).ps;

std::int64_t take_number(std::string_view& line, std::string_view what, std::int64_t most) {
    const std::string_view word = take_word(line);
    if (word.empty()) throw InputError(fmt::format("the {} is missing; write <file> <action> <offset> <length>", what));
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc{} || end != word.data() + word.size() || value < 0 || value > most) {
        throw InputError(fmt::format("cannot use {} as the {}; give a whole number from 0 to {}", excerpt(word), what,
                                     group_digits(most)));
    }
    return value;
}

Io::Kind kind_of_action(std::string_view action) {
    if (action == "read") return Io::Kind::read;
    if (action == "write") return Io::Kind::write;
    if (action == "trim") return Io::Kind::trim;
    if (action == "sync" || action == "datasync") return Io::Kind::sync;
    throw InputError(fmt::format(
        "unknown action {}; choose from: add, open, close, read, write, trim, sync, datasync, wait", excerpt(action)));
}

class IologReader {
public:
    explicit IologReader(std::int64_t device_size) : device_size_(device_size) {}

    void read_line(std::string_view line, int number) {
        if (number == 1) return read_version(line);
        if (line.empty()) return;
        if (line.starts_with("fio version ")) throw InputError("a second trace begins here; keep one in a file");
        if (timestamps_) now_ = 1_us * take_number(line, "timestamp", latest_microsecond);
        const std::string_view name = take_word(line);
        const std::string_view action = take_word(line);
        if (action == "add") {
            add(name);
        } else if (action == "open" || action == "close") {
            index_of(name);
        } else if (action == "wait") {
            wait(line, number);
        } else {
            const Io::Kind kind = kind_of_action(action);
            read_io(kind, index_of(name), line);
        }
        if (!trim(line).empty()) throw InputError(excerpt(trim(line)) + " is left over; remove it");
    }

    Iolog finish() { return std::move(log_); }

private:
    void read_version(std::string_view line) {
        timestamps_ = line == "fio version 3 iolog";
        if (timestamps_ || line == "fio version 2 iolog") return;
        refuse_mqsim_line(line);
        throw InputError(
            "this is not an iolog that can be read; begin it with 'fio version 2 iolog' or 'fio version 3 iolog'");
    }

    void add(std::string_view name) {
        if (indices_.contains(name)) return;
        if (name.size() > longest_file_name) throw InputError("the name has more than 1,024 characters; shorten it");
        if (indices_.size() == most_job_files) throw InputError("the trace has more than 65,536 files; use fewer");
        indices_.emplace(name, log_.files.size());
        log_.files.push_back({std::string(name), names_device(name), 0});
    }

    std::uint16_t index_of(std::string_view name) const {
        const auto found = indices_.find(name);
        if (found == indices_.end())
            throw InputError(excerpt(name) + " has not been added; put an add line above this");
        return found->second;
    }

    void wait(std::string_view& line, int number) {
        if (timestamps_) throw InputError("version 3 has no wait; use the timestamps");
        now_ += 1_us * take_number(line, "wait", latest_microsecond - now_.ps / (1_us).ps);
        if (!trim(line).empty()) take_number(line, "length", largest_number);
        if (log_.first_wait == 0) log_.first_wait = number;
    }

    void read_io(Io::Kind kind, std::uint16_t file, std::string_view& line) {
        std::int64_t offset = 0;
        std::int64_t length = 0;
        if (kind != Io::Kind::sync || !trim(line).empty()) {
            offset = take_number(line, "offset", largest_number);
            length = take_number(line, "length", largest_block);
        }
        if (kind == Io::Kind::sync) {
            offset = length = 0;
        } else if (length == 0) {
            throw InputError("the length is 0; give it in bytes");
        } else if (offset + length > device_size_) {
            throw InputError(
                fmt::format("this ends beyond the drive's {} bytes; use a larger drive", group_digits(device_size_)));
        }
        log_.files[file].size = std::max(log_.files[file].size, offset + length);
        log_.largest_io = std::max(log_.largest_io, length);
        log_.kinds |= 1U << static_cast<unsigned>(kind);
        log_.entries.push_back(
            {now_, offset, static_cast<std::int32_t>(length), file, static_cast<std::uint8_t>(kind)});
    }

    std::int64_t device_size_;
    bool timestamps_ = false;
    Time now_{};
    std::map<std::string, std::uint16_t, std::less<>> indices_;
    Iolog log_;
};

}  // namespace

Iolog read_iolog(const std::filesystem::path& file, std::int64_t device_size) {
    const std::string text = read_text_file(file, largest_iolog, most_iolog_lines);
    IologReader reader(device_size);
    Location where{file.string()};
    std::string_view rest = text;
    do {
        ++where.line;
        located_at(where, [&] { reader.read_line(take_line(rest), where.line); });
    } while (!rest.empty());
    return reader.finish();
}

void refuse_mqsim_line(std::string_view line) {
    if (line.find_first_not_of("0123456789 \t") != std::string_view::npos) return;
    int numbers = 0;
    while (!take_word(line).empty()) ++numbers;
    if (numbers == 5)
        throw InputError("this looks like an MQSim trace, and only fio's iologs are read; convert it to one");
}

bool names_device(std::string_view name) {
    return (name.starts_with("/dev/") && !name.starts_with("/dev/shm/")) ||
           name.find("traddr=") != std::string_view::npos;
}

}  // namespace twinbed::fio
