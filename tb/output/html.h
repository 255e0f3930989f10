#pragma once

#include "tb/output/files.h"
#include "tb/output/result.h"

namespace twinbed {

/// report.html: one file that opens offline. It holds data as JSON, and the scripts of tb/output/page/ that show it.
class Report {
public:
    static constexpr const char* file_name = "report.html";

    /// `kind` names the script: run, sweep or comparison. Throws OutputError, as close() does.
    Report(const std::filesystem::path& folder, std::string kind, const std::string& title);

    /// The next piece of the JSON. Whatever text it holds stays text.
    void write(std::string_view json);
    void close();

private:
    OutputFile file_;
    std::string kind_;
};

/// `json` is the text of result.json.
void write_run_report(const Result& result, const std::string& json, const std::filesystem::path& folder);

}  // namespace twinbed
