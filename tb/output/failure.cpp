#include "tb/output/failure.h"

#include <filesystem>
#include <system_error>

#include <boost/system/system_error.hpp>
#include <fmt/core.h>
#include <sysc/utils/sc_report.h>

#include "models/core/error.h"
#include "tb/output/files.h"

namespace twinbed {
namespace {

constexpr const char* report_it = "please report it with the command and its files";

std::string text_of_report(const sc_core::sc_report& report) {
    const std::string kind = report.get_msg_type();
    const std::string detail = report.get_msg();
    const char* process = report.get_process_name();
    return kind + (kind.empty() || detail.empty() ? "" : ": ") + detail +
           (process ? fmt::format(" (in {})", process) : "");
}

/// SystemC would print to standard output, which --json has to itself, and abort without a result.
void handle_kernel_report(const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
    sc_core::sc_actions rest = actions & ~(sc_core::SC_DISPLAY | sc_core::SC_ABORT);
    if ((actions & sc_core::SC_ABORT) != 0) rest |= sc_core::SC_THROW;
    if ((actions & sc_core::SC_DISPLAY) != 0 && (rest & sc_core::SC_THROW) == 0)
        say((report.get_severity() == sc_core::SC_INFO ? "" : "Warning: ") + text_of_report(report) + "\n");
    sc_core::sc_report_handler::default_handler(report, rest);
}

const char* remedy_for(std::error_code code) {
    if (code == std::errc::no_space_on_device) return "free some space";
    if (code == std::errc::too_many_files_open) return "raise the limit on open files (ulimit -n), or lower -j";
    if (code == std::errc::not_enough_memory || code == std::errc::resource_unavailable_try_again)
        return "end other programs, or raise the limits on memory and processes (ulimit -a)";
    return "check that it is there, and that you may use it";
}

std::string explain_system_error(const std::system_error& error) {
    const auto* of_file = dynamic_cast<const std::filesystem::filesystem_error*>(&error);
    if (!of_file) return fmt::format("{}; {}", error.what(), remedy_for(error.code()));
    // Only a look at the working directory fails without a path, and then a relative one is not to blame.
    std::error_code lost;
    const bool has_path = !std::filesystem::current_path(lost).empty() && !of_file->path1().empty();
    return fmt::format("cannot use {} ({}); {}", has_path ? of_file->path1().string() : "the working directory",
                       error.code().message(), remedy_for(error.code()));
}

}  // namespace

std::string without_code(const std::exception& error) {
    const std::string text = error.what();
    return text.starts_with("[json.exception") ? text.substr(text.find("] ") + 2) : text;
}

std::string explain_failure(const std::exception& error) {
    if (const auto* system = dynamic_cast<const std::system_error*>(&error)) return explain_system_error(*system);
    if (const auto* of_asio = dynamic_cast<const boost::system::system_error*>(&error)) {
        const std::error_code code(of_asio->code().value(), std::generic_category());
        return fmt::format("cannot use a socket ({}); {}", of_asio->code().message(), remedy_for(code));
    }
    if (dynamic_cast<const std::bad_alloc*>(&error))
        return "this computer ran out of memory; use a smaller platform or smaller buffers, or for a GPU set "
               "compute=off";
    if (const auto* report = dynamic_cast<const sc_core::sc_report*>(&error)) {
        return fmt::format(
            "a model reported an error through SystemC: {}; if that model is yours, correct it, or else {}",
            text_of_report(*report), report_it);
    }
    if (dynamic_cast<const ModelError*>(&error))
        return fmt::format("{}; if that model is yours, correct it, or else {}", error.what(), report_it);
    // Those of twinbed's own are sentences already.
    if (dynamic_cast<const std::runtime_error*>(&error)) return error.what();
    return fmt::format("twinbed or a plugin has met a fault of its own ({}); {}", without_code(error), report_it);
}

void take_over_kernel_reports() { sc_core::sc_report_handler::set_handler(handle_kernel_report); }

}  // namespace twinbed
