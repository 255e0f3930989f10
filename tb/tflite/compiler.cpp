#include "tb/tflite/compiler.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <string_view>

#include <fmt/core.h>
#include <unistd.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "tb/os/process.h"
#include "tb/os/whole_file.h"

namespace twinbed::tflite {
namespace {

constexpr const char* default_compiler = "riscv64-unknown-elf-gcc";
constexpr const char* compiler_log = "compiler.log";

// F implies Zicsr. If that is spelled out, GCC 12 no longer finds its libgcc for RV32.
// Without contraction, the CPU rounds each product as Vanilla does.
// Tensors of different types take turns in the arena, and int32 sums wrap as on the accelerators.
constexpr const char* compiler_arguments =
    "-march=rv32imafdc -mabi=ilp32d -std=gnu11 -g -ffreestanding -nostdlib -ffp-contract=off -fno-strict-aliasing "
    "-fwrapv -ffunction-sections -Wl,--gc-sections -T link.ld start.c semihosting.c";

bool is_program(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

/// Empty if there is none.
std::filesystem::path find_program(const std::string& name) {
    if (name.find('/') != std::string::npos) return is_program(name) ? name : "";
    const char* path = std::getenv("PATH");
    std::istringstream folders(path != nullptr ? path : "/usr/bin");
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (!folder.empty() && is_program(std::filesystem::path(folder) / name))
            return std::filesystem::path(folder) / name;
    }
    return {};
}

std::filesystem::path find_compiler() {
    const char* chosen = std::getenv("TWINBED_RISCV_GCC");
    const std::string name = chosen != nullptr && *chosen != '\0' ? chosen : default_compiler;
    const std::filesystem::path program = find_program(name);
    if (!program.empty()) return std::filesystem::absolute(program);
    throw InputError(
        fmt::format("the compiler {} is missing; install the package gcc-riscv64-unknown-elf, or set "
                    "TWINBED_RISCV_GCC to a RISC-V GCC",
                    name));
}

/// Whether it succeeded. What it prints goes to the log, and in English, since that is searched.
bool run_in_folder(const std::filesystem::path& folder, const std::vector<std::string>& words) try {
    return exit_status_of(start_process({words,
                                         compiler_log,
                                         true,
                                         folder,
                                         {"LC_ALL=C", "PWD=" + folder.string(), "TMPDIR=" + folder.string()}})) == 0;
} catch (const std::system_error& error) {
    throw InputError(fmt::format("{}; check that it is a RISC-V GCC", error.what()));
}

/// A full disk may have had no room for the message either.
bool ran_out_of_space(const std::filesystem::path& folder, const std::string& log) {
    constexpr std::uintmax_t tight = 1 << 20;
    const auto says = [&](const char* words) { return log.find(words) != std::string::npos; };
    std::error_code unknown;
    return says("No space left") || says("quota exceeded") || says("File too large") || says("File size limit") ||
           (log.empty() && std::filesystem::space(folder, unknown).available < tight);
}

/// Only the linker knows the size of the code.
void refuse_if_rom_overflowed(const std::string& log) {
    constexpr std::string_view marker = "region `rom' overflowed by ";
    const std::size_t at = log.find(marker);
    if (at == std::string::npos) return;
    const std::int64_t excess = std::strtoll(&log[at + marker.size()], nullptr, 10);
    throw InputError(
        fmt::format("the model does not fit in ROM: with its code it needs {} bytes more; enlarge the ROM, or "
                    "optimise for size",
                    group_digits(excess)));
}

}  // namespace

Compiler::Compiler(const std::string& optimization, const std::string& programs)
    : program_(find_compiler()), arguments_{"-O" + optimization} {
    if (optimization.size() != 1 || optimization.find_first_of("0123s") != 0) {
        throw InputError(fmt::format("'{}' is not a level of optimisation; use 0, 1, 2, 3 or s", optimization));
    }
    std::istringstream words(fmt::format("{} {} -lgcc -o", compiler_arguments, programs));
    for (std::string word; words >> word;) arguments_.push_back(word);
    arguments_.emplace_back(elf_name);
}

std::string Compiler::identity() const {
    std::error_code ignored;
    return fmt::format("{} {} {}\n", std::filesystem::canonical(program_, ignored).string(),
                       std::filesystem::file_size(program_, ignored),
                       std::filesystem::last_write_time(program_, ignored).time_since_epoch().count());
}

std::string Compiler::script() const {
    return fmt::format(R"sh(#!/bin/sh
# Builds {} from the files in this folder.
cd "$(dirname "$0")" || exit
exec "${{TWINBED_RISCV_GCC:-{}}}" -ffile-prefix-map="$PWD"=. \
  {}
)sh",
                       elf_name, default_compiler, join(arguments_, " "));
}

bool Compiler::build(const std::filesystem::path& folder) const {
    // The map keeps the folder's name out of the debug information, so that equal sources give equal bytes.
    std::vector<std::string> command{program_.string(), fmt::format("-ffile-prefix-map={}=.", folder.string())};
    command.insert(command.end(), arguments_.begin(), arguments_.end());
    std::error_code ignored;
    if (run_in_folder(folder, command) && std::filesystem::exists(folder / elf_name, ignored)) return true;
    const std::string log = read_whole_file(folder / compiler_log).value_or("");
    refuse_if_rom_overflowed(log);
    if (ran_out_of_space(folder, log)) return false;
    throw InputError(
        fmt::format("{} could not build the firmware; check that it is a GCC for rv32imafdc and ilp32d\n{}",
                    program_.string(), trim(std::string_view(log).substr(0, 2000))));
}

}  // namespace twinbed::tflite
