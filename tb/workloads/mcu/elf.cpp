#include <cstring>

#include <fcntl.h>
#include <fmt/core.h>

#include "tb/workloads/mcu/firmware_step.h"

namespace twinbed::mcu {
namespace {

class RunElf final : public FirmwareStep {
public:
    using FirmwareStep::FirmwareStep;

private:
    Param<std::string> file{this, "file", "", "The firmware, an ELF for RV32"};
    Param<std::string> folder{this, "folder", "",
                              "The one folder in which the guest may use files. Without it, it has none"};
    Param<std::string> input{this, "input", "", "A file that the guest reads as its standard input"};
    Param<std::string> args{this, "args", "", "Its command line, after the name of the file"};

    void prepare() override {
        if (file->empty() && lab->purpose() != Lab::Purpose::run) return;
        if (file->empty()) file.refuse("name the firmware, as with --set elf=FILE");
        load(*file);
        if (!folder->empty() && !semihost.files.allow(*folder))
            folder.refuse(
                fmt::format("cannot open the folder '{}' ({}); check its path", *folder, std::strerror(errno)));
        if (!input->empty()) {
            semihost.input = Descriptor(open(input->c_str(), O_RDONLY | O_CLOEXEC));
            if (!semihost.input || std::filesystem::is_directory(*input))
                input.refuse(fmt::format("cannot read '{}'; check its path", *input));
        }
        semihost.command_line = std::filesystem::path(*file).filename().string() + (args->empty() ? "" : " " + *args);
    }
};

const Workloads::Add<RunElf> elf_workload{"mcu.elf", "Runs firmware on an MCU until it exits"};

}  // namespace
}  // namespace twinbed::mcu
