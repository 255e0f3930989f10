#include "tb/workloads/mcu/semihost.h"

#include <cerrno>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "models/core/bytes.h"
#include "models/core/interrupt.h"
#include "models/core/text.h"

namespace twinbed::mcu {
namespace {

namespace sys {
enum : std::uint32_t {
    open = 0x01,
    close = 0x02,
    writec = 0x03,
    write0 = 0x04,
    write = 0x05,
    read = 0x06,
    readc = 0x07,
    iserror = 0x08,
    istty = 0x09,
    seek = 0x0A,
    flen = 0x0C,
    tmpnam = 0x0D,
    remove = 0x0E,
    rename = 0x0F,
    clock = 0x10,
    time = 0x11,
    error_number = 0x13,
    get_cmdline = 0x15,
    heapinfo = 0x16,
    exit = 0x18,
    exit_extended = 0x20,
    elapsed = 0x30,
    tickfreq = 0x31,
};
}

constexpr std::uint32_t application_exit = 0x20026;
constexpr std::uint32_t standard_streams = 3;
constexpr std::size_t most_open_files = 256;
constexpr std::int64_t most_output = 256_MiB;

}  // namespace

Semihost::Semihost(Scope* scope)
    : denied_(scope, "file-denied", "The guest asked for a file outside its folder"),
      unserved_(scope, "unserved-call", "The guest asked its host for something that is not served, such as a command"),
      bad_address_(scope, "bad-call", "A call of the guest pointed outside its memory") {
    files.give(":semihosting-features", make_memory_file("SHFB\x03"));  // EXIT_EXTENDED, and stderr apart from stdout
}

void Semihost::print(Core& core, std::string_view text) {
    if (output.size() + std::ssize(text) > most_output)
        return core.end(
            {Core::Ending::Why::failed, 0, fmt::format("printed more than the limit of {}", format_size(most_output))});
    if (console) console->print(text);
    output.add(text);
}

bool Semihost::semihost(Core& core) {
    core_ = &core;
    gap_.reset();
    const std::uint32_t operation = core.hart().x(reg::a0);
    const bool only_prints = operation == sys::writec || operation == sys::write0 ||
                             (operation == sys::write && argument(0) < standard_streams);
    std::int64_t result = serve(operation);
    if (const std::optional<std::int64_t> gap = gap_) {
        result = -1;
        error_ = EFAULT;
        bad_address_.raise(core.now(), [&] {
            return fmt::format(
                "The semihosting call {:#x} at {} failed, because it points to {:#x}. Check a1, and the block that it "
                "points to.",
                operation, core.program().describe(core.last_pc()), *gap);
        });
    }
    core.hart().set_x(reg::a0, result);
    return only_prints || (operation == sys::readc && result < 0);  // the end of the input is for good
}

std::int64_t Semihost::serve(std::uint32_t operation) {
    const std::uint32_t pointer = core_->hart().x(reg::a1);
    switch (operation) {
        case sys::writec: print(*core_, bytes_at(pointer, 1)); return 0;
        case sys::write0: print(*core_, text_at(pointer)); return 0;
        case sys::iserror: return static_cast<std::int32_t>(argument(0)) < 0;
        case sys::error_number: return error_;
        case sys::clock: return core_->elapsed().ps / (10_ms).ps;
        case sys::time: return core_->elapsed().ps / (1_s).ps;
        case sys::elapsed: put_word(pointer, core_->cycles(), 8); return 0;
        case sys::tickfreq: return std::llround(core_->frequency().value);
        case sys::tmpnam: return give_text(fmt::format("tmp{:03}", argument(1) % 256), argument(0), argument(2));
        case sys::get_cmdline:
            if (give_text(command_line, argument(0), argument(1)) != 0) return -1;
            put_word(pointer + 4, command_line.size());
            return 0;
        case sys::heapinfo: return 0;  // a block that stays zeros leaves the heap to the C library
        case sys::exit: return exit(pointer == application_exit ? 0 : 1);
        case sys::exit_extended:
            return exit(argument(0) == application_exit ? static_cast<std::int32_t>(argument(1)) : 1);
        default: return serve_file(operation);
    }
}

std::int64_t Semihost::serve_file(std::uint32_t operation) {
    struct stat status {};
    std::uint8_t letter = 0;
    switch (operation) {
        case sys::open: return open(name_at(0, 2), argument(1));
        case sys::close:
            return argument(0) < standard_streams || handles_.erase(argument(0)) > 0 ? 0 : checked(::close(-1));
        case sys::write: return write(argument(0), argument(1), argument(2));
        case sys::read: return read(argument(0), argument(1), argument(2));
        case sys::readc: return has_input() && ::read(*input, &letter, 1) == 1 ? letter : -1;
        case sys::istty:
            return argument(0) < standard_streams ? 1 : checked(fstat(descriptor_of(argument(0)), &status));
        case sys::seek:
            return std::min<std::int64_t>(checked(lseek(descriptor_of(argument(0)), argument(1), SEEK_SET)), 0);
        case sys::flen:
            return argument(0) < standard_streams
                       ? 0
                       : checked(fstat(descriptor_of(argument(0)), &status)) + status.st_size;
        case sys::remove: return outcome(files.remove(name_at(0, 1)), name_at(0, 1));
        case sys::rename:
            return outcome(files.rename(name_at(0, 1), name_at(2, 3)), name_at(0, 1) + "' or '" + name_at(2, 3));
        default:
            unserved_.raise(core_->now(), [&] {
                return fmt::format(
                    "The semihosting call {:#x} at {} got -1, because it is unknown, or would run a command. Do "
                    "without it.",
                    operation, core_->program().describe(core_->last_pc()));
            });
            error_ = ENOSYS;
            return -1;
    }
}

std::int64_t Semihost::open(const std::string& name, std::uint32_t mode) {
    // The modes are fopen()'s r, r+, w, w+, a and a+, each without and with b.
    constexpr std::array flags{O_RDONLY,
                               O_RDWR,
                               O_WRONLY | O_CREAT | O_TRUNC,
                               O_RDWR | O_CREAT | O_TRUNC,
                               O_WRONLY | O_CREAT | O_APPEND,
                               O_RDWR | O_CREAT | O_APPEND};
    if (gap_ || mode / 2 >= flags.size() || handles_.size() == most_open_files) {
        error_ = handles_.size() == most_open_files ? EMFILE : EINVAL;
        return -1;
    }
    if (name == ":tt") return mode / 4;
    Descriptor file = files.open(name, flags.at(mode / 2));
    if (!file) return outcome(false, name);
    std::uint32_t handle = standard_streams;
    while (handles_.contains(handle)) ++handle;
    handles_[handle] = std::move(file);
    return handle;
}

// Both return how many bytes were not moved.

std::int64_t Semihost::read(std::uint32_t handle, std::uint32_t address, std::uint32_t size) {
    if (!is_reachable(address, size, true) || (handle == 0 && !has_input())) return size;
    std::string bytes(size, '\0');
    bytes.resize(std::max<std::int64_t>(checked(::read(descriptor_of(handle), bytes.data(), size)), 0));
    put(address, bytes);
    return size - std::ssize(bytes);
}

std::int64_t Semihost::write(std::uint32_t handle, std::uint32_t address, std::uint32_t size) {
    const std::string bytes = bytes_at(address, size);
    if (handle == 0 || handle >= standard_streams)
        return size - std::max<std::int64_t>(checked(::write(descriptor_of(handle), bytes.data(), bytes.size())), 0);
    print(*core_, bytes);
    return 0;
}

/// After Ctrl-C the guest must not block on a pipe again.
bool Semihost::has_input() const { return input && !interrupt_requested(); }

int Semihost::descriptor_of(std::uint32_t handle) const {
    const auto found = handles_.find(handle);
    return handle == 0 ? *input : found == handles_.end() ? -1 : *found->second;
}

std::int64_t Semihost::give_text(const std::string& text, std::uint32_t address, std::uint32_t room) {
    if (text.size() >= room) return -1;
    put(address, {text.c_str(), text.size() + 1});
    return 0;
}

std::int64_t Semihost::exit(int code) {
    if (!gap_) core_->end({Core::Ending::Why::exited, code});
    return 0;
}

std::int64_t Semihost::checked(std::int64_t result) {
    if (result < 0) error_ = errno;
    return result;
}

std::int64_t Semihost::outcome(bool worked, const std::string& path) {
    if (checked(worked ? 0 : -1) == 0) return 0;
    if (error_ != EACCES || gap_) return -1;
    denied_.raise(core_->now(), [&] {
        return fmt::format("The guest was denied '{}'. {}", printable(path),
                           files.has_folder() ? "It reaches only plain files inside its folder, by relative paths "
                                                "without '..' or links, and as far as their permissions allow."
                                              : "Name a 'folder' in which it may use files.");
    });
    return -1;
}

/// Spike's protocol. An odd word ends the program, and an even one points to a system call. The upper word, if that was
/// written first, may name the console instead.
void Semihost::serve_tohost(Core& core) {
    constexpr std::uint32_t console_write = 0x0101'0000;
    core_ = &core;
    gap_.reset();
    const std::uint32_t tohost = core.program().tohost.value_or(0);
    const std::uint32_t word = word_at(tohost);
    const bool prints = !core.space().first_gap(tohost, 8, true) && word_at(tohost + 4) == console_write;
    if (word == 0 && !prints) return;
    if (!prints && word % 2 == 1) return core.end({Core::Ending::Why::exited, static_cast<std::int32_t>(word) >> 1});
    prints ? print(core, std::string(1, static_cast<char>(word))) : serve_system_call(word);
    put_word(tohost, 0, 8);
    if (const auto fromhost = core.program().fromhost) put_word(*fromhost, 1, 8);
    if (gap_)
        core.end({Core::Ending::Why::failed, 0,
                  fmt::format("wrote {:#x} to tohost, which is neither odd nor the address of a system call", word)});
}

/// Its number and arguments are words of 64 bits.
void Semihost::serve_system_call(std::uint32_t block) {
    constexpr std::uint32_t call_write = 64;
    constexpr std::uint32_t call_exit = 93;
    const std::uint32_t number = word_at(block);
    if (number == call_exit) return static_cast<void>(exit(static_cast<std::int32_t>(word_at(block + 8))));
    if (number == call_write)
        return put_word(block,
                        word_at(block + 24) - write(word_at(block + 8), word_at(block + 16), word_at(block + 24)), 8);
    unserved_.raise(core_->now(), [&] {
        return fmt::format(
            "The system call {} through tohost got ENOSYS. Only write and exit are served; use semihosting for more.",
            number);
    });
    put_word(block, -ENOSYS, 8);
}

bool Semihost::is_reachable(std::uint32_t address, std::int64_t size, bool writes) {
    if (!gap_) gap_ = core_->space().first_gap(address, size, writes);
    return !gap_;
}

std::string Semihost::bytes_at(std::uint32_t address, std::uint32_t size) {
    std::string bytes(is_reachable(address, size, false) ? size : 0, '\0');
    core_->space().read(address, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()});
    return bytes;
}

std::uint32_t Semihost::word_at(std::uint32_t address) {
    const std::string bytes = bytes_at(address, 4);
    return bytes.empty() ? 0 : load_little<4>(reinterpret_cast<const std::uint8_t*>(bytes.data()));
}

std::string Semihost::text_at(std::uint32_t address) {
    std::string text;
    for (std::string letter; !(letter = bytes_at(address++, 1)).empty() && letter[0] != '\0';) text += letter;
    return text;
}

std::string Semihost::name_at(int address_index, int size_index) {
    constexpr std::uint32_t beyond_any_path = 5000;
    return bytes_at(argument(address_index), std::min(argument(size_index), beyond_any_path));
}

void Semihost::put(std::uint32_t address, std::string_view bytes) {
    if (is_reachable(address, std::ssize(bytes), true))
        core_->space().write(address, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

void Semihost::put_word(std::uint32_t address, std::uint64_t word, int size) {
    put(address, {reinterpret_cast<const char*>(&word), static_cast<std::size_t>(size)});
}

}  // namespace twinbed::mcu
