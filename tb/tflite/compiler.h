#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinbed::tflite {

inline constexpr const char* elf_name = "firmware.elf";

/// The RISC-V GCC, set up to build a folder of the firmware's sources.
class Compiler {
public:
    /// Looks for it without running it. `programs` are the C files beside those that every firmware has. Throws
    /// InputError.
    Compiler(const std::string& optimization, const std::string& programs);

    /// A line that changes when the compiler does.
    std::string identity() const;

    /// A shell script that does what build() does.
    std::string script() const;

    /// False if the folder has no room. Throws InputError if the compiler fails for another reason.
    bool build(const std::filesystem::path& folder) const;

private:
    std::filesystem::path program_;
    std::vector<std::string> arguments_;
};

}  // namespace twinbed::tflite
