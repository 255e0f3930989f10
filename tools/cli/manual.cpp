#include <fmt/core.h>

#include "models/core/text.h"
#include "tools/cli/arguments.h"

namespace twinbed {
namespace {

constexpr const char* manual_start = R"(.TH TWINBED 1 "" "twinbed )" TWINBED_RELEASE R"(" "User Commands"
.SH NAME
twinbed \- an event-driven digital twin of an accelerator testbed
.SH SYNOPSIS
.B twinbed
[\fB\-\-plugin\fR \fIFILE\fR] \fICOMMAND\fR [\fIOPTION\fR]...
.SH DESCRIPTION
twinbed simulates Alveo FPGA cards, NICs, GPUs, NVMe drives, OpenCL boards and a RISC-V MCU.
A scenario is a YAML file that names a platform, drives it, and says what must hold afterwards.
Start with \fBtwinbed run vnx/rtt\fR and \fBtwinbed list\fR.
.SH OPTIONS
)";

constexpr const char* manual_end = R"(.SH EXIT STATUS
0 if the run passed, 1 if it failed or stalled, 2 for bad input, and 130 if it was interrupted.
.SH ENVIRONMENT
.TP
.B TWINBED_PLUGINS
Plugins to load, with colons between them.
.TP
.B TWINBED_CACHE
Where compiled firmware and Python environments are kept.
.TP
.B TWINBED_RISCV_GCC
The compiler for firmware.
.TP
.B TWINBED_TOKEN
The secret of a served twin.
.SH SEE ALSO
The manual, which starts at share/doc/twinbed/README.md under the prefix of the installation.
)";

/// The empty character at its start keeps a line from being taken for a request.
std::string roff(const std::string& text) { return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"); }

std::string option_entries(const CLI::App& command) {
    std::string text;
    for (const CLI::Option* option : command.get_options()) {
        const bool is_general = command.get_parent() && (option->check_lname("help") || option->check_lname("plugin"));
        if (option->get_group().empty() || is_general) continue;
        const bool takes_value = option->nonpositional() && option->get_expected_max() > 0;
        text +=
            fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(replace_all(option->get_name(false, true), ",", ", ")),
                        roff(takes_value ? option->get_type_name() : ""), roff(option->get_description()));
    }
    return text;
}

}  // namespace

int manual_command(const CLI::App& app) {
    std::string text = manual_start + option_entries(app) + ".SH COMMANDS\n";
    for (const CLI::App* command : app.get_subcommands({})) {
        if (command->get_group().empty()) continue;
        text += fmt::format(".SS twinbed {}\n{}.\n{}", command->get_name(), roff(command->get_description()),
                            option_entries(*command));
    }
    print(text + manual_end);
    return exit_status::passed;
}

}  // namespace twinbed
