#include "tb/output/html.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/os/whole_file.h"
#include "tb/workloads/tally.h"

namespace twinbed {
namespace {

/// The policy lets the page load nothing, and send nothing.
constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style>
<main><noscript>This report needs JavaScript.</noscript></main>
<script id="data" type="application/json">)";

std::string page_part(const std::string& name) {
    return read_whole_file(data_folder() / "tb/output/page" / name).value_or("");
}

nlohmann::ordered_json histogram_of(const Result::Series& series) {
    return {{"name", series.name}, {"clock", series.clock.value}, {"counts", Tally(series.cycles).counts}};
}

}  // namespace

Report::Report(const std::filesystem::path& folder, std::string kind, const std::string& title)
    : file_(folder / file_name), kind_(std::move(kind)) {
    file_.write(
        fmt::format(page_head, replace_all(replace_all(title, "&", "&amp;"), "<", "&lt;"), page_part("page.css")));
}

// Only a string can hold this character, and without it no text can end the element.
void Report::write(std::string_view json) { file_.write(replace_all(json, "<", "\\u003c")); }

void Report::close() {
    // Without the library the page says so, and still has its tables.
    file_.write("</script>\n<script>" + read_whole_file(TWINBED_CHART_JS).value_or("") + "</script>\n<script>\n");
    for (const std::string& name : {std::string("page"), std::string("charts"), std::string("diagram"), kind_})
        file_.write(page_part(name + ".js"));
    file_.write("</script>\n</html>\n");
    file_.close();
}

void write_run_report(const Result& result, const std::string& json, const std::filesystem::path& folder) {
    using Tree = nlohmann::ordered_json;
    Tree more{{"histograms", Tree::array()},
              {"meanings", Tree::array()},
              {"sections", result.sections},
              {"idle_variables", result.idle_variables}};
    for (const Result::Series& series : result.series) {
        if (!series.cycles.empty()) more["histograms"].push_back(histogram_of(series));
    }
    for (const Result::Figure& metric : result.metrics)
        more["meanings"].push_back({{"name", metric.name}, {"doc", metric.doc}, {"part_of", metric.part_of}});
    Report report(folder, "run", result.title);
    report.write("[" + json + "," + more.dump(-1, ' ', false, Tree::error_handler_t::replace) + "]");
    report.close();
}

}  // namespace twinbed
