#include "tb/workloads/fio/sections.h"

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/os/text_file.h"
#include "tb/workloads/fio/iolog.h"
#include "tb/workloads/fio/vocabulary.h"

namespace twinbed::fio {
namespace {

constexpr std::int64_t largest_job_file = 4 << 20;
constexpr std::size_t longest_job_line = 8192;
constexpr std::size_t most_job_options = 512;
constexpr int deepest_include = 8;
constexpr int most_job_lines = 500'000;
constexpr int most_includes = 2 * most_jobs;

class SectionReader {
public:
    explicit SectionReader(Assignments& assignments) : assignments_(assignments) {}

    /// `start` is the line before the first.
    void read(std::string_view text, const Location& start, int depth) {
        bytes_ += static_cast<std::int64_t>(text.size());
        for (Location where = start; !text.empty();) {
            ++where.line;
            located_at(where, [&] { read_line(take_line(text), where, depth); });
        }
    }

    void read_bare_iolog(const std::filesystem::path& file) {
        const Location where{file.string(), 1};
        begin_section(file.stem().string(), where);
        current_->is_bare_iolog = true;
        for (const char* text : {"ioengine=libaio", "direct=1", "iodepth=32"}) assign(text, where, sections_.back());
        assign("read_iolog=" + replace_all(file.filename().string(), ":", "\\:"), where, sections_.back());
    }

    std::vector<Section> finish(std::string_view options, const Location& where) {
        Section overrides;
        for (std::string_view word = take_word(options); !word.empty(); word = take_word(options)) {
            located_at(where, [&] { assign(word.substr(word.starts_with("--") ? 2 : 0), where, overrides); });
        }
        for (Section& section : sections_) {
            for (const auto& [name, assignment] : overrides.options) section.options[name] = assignment;
        }
        return std::move(sections_);
    }

private:
    void read_line(std::string_view line, const Location& where, int depth) {
        if (++lines_ > most_job_lines || bytes_ > 4 * largest_job_file) {
            throw InputError("the job file is too long with its includes; shorten it");
        }
        if (line.find('\0') != std::string_view::npos) throw InputError("this is not text; save the file as UTF-8");
        if (line.starts_with('[')) return read_heading(line, where, depth);
        line = trim(line.substr(0, line.find_first_of(";#")));
        if (line.empty()) return;
        if (line.size() > longest_job_line) throw InputError("the line has more than 8,192 characters; shorten it");
        if (current_ == nullptr) {
            throw InputError(excerpt(line) + " is outside any section; put [global] or a job's [name] above it");
        }
        std::string_view rest = line;
        if (take_word(rest) == "include") return include(std::string(trim(rest)), where, depth);
        assign(line, where, *current_);
    }

    void read_heading(std::string_view line, const Location& where, int depth) {
        if (depth > 0) throw InputError("an included file cannot begin a section; move this to the job file");
        const std::size_t end = line.find(']');
        const std::string_view name = trim(line.substr(1, end - 1));
        const std::string_view rest = end == std::string_view::npos ? line : trim(line.substr(end + 1));
        if (name.empty() || name.size() > 255 || !(rest.empty() || rest[0] == ';' || rest[0] == '#')) {
            throw InputError(excerpt(line) + " is not a section's heading; write a short [name] on a line of its own");
        }
        if (name == "global") {
            current_ = &global_;
        } else if (lower_case(name) == "global") {
            throw InputError(fmt::format("fio would take [{}] for a job; write [global]", name));
        } else {
            begin_section(std::string(name), where);
        }
    }

    void begin_section(const std::string& name, const Location& where) {
        if (sections_.size() == most_jobs) throw InputError("there are more than 4,096 jobs; use fewer");
        current_ = &sections_.emplace_back(Section{name, where, global_.options});
        current_->options.erase("name");  // a section's heading wins over a global name
    }

    void include(const std::string& name, const Location& where, int depth) {
        if (depth == deepest_include || ++includes_ > most_includes) {
            throw InputError("there are too many includes; check that no file includes itself");
        }
        const std::filesystem::path file = find_named_file(name, where.file);
        read(read_text_file(file, largest_job_file), {file.string()}, depth + 1);
    }

    void assign(std::string_view text, const Location& where, Section& section) {
        const std::size_t equals = text.find('=');
        const int order = static_cast<int>(assignments_.size());
        Assignment& assignment = assignments_[order];
        assignment = {std::string(trim(text.substr(0, equals))), std::nullopt, where, order};
        if (equals != std::string_view::npos) assignment.value = trim(text.substr(equals + 1));
        section.options[main_name_of(assignment.key)] = &assignment;
        if (section.options.size() > most_job_options)
            throw InputError("there are more options than fio has; check the file");
    }

    Assignments& assignments_;
    std::vector<Section> sections_;
    Section global_;
    Section* current_ = nullptr;
    int lines_ = 0;
    int includes_ = 0;
    std::int64_t bytes_ = 0;
};

}  // namespace

std::vector<Section> read_sections(const Source& source, Assignments& assignments) {
    SectionReader reader(assignments);
    const Location start = source.file.empty() ? source.text_where : Location{source.file.string()};
    if (source.file.empty()) {
        reader.read(source.text, start, 0);
    } else if (const std::string first = read_start_of(source.file, 256); first.starts_with("fio version ")) {
        reader.read_bare_iolog(source.file);
    } else {
        // A trace of another kind is often too large for a job file, but its first line says more than its size.
        std::string_view rest = first;
        located_at({start.file, 1}, [&] { refuse_mqsim_line(take_line(rest)); });
        reader.read(read_text_file(source.file, largest_job_file), start, 0);
    }
    std::vector<Section> sections = reader.finish(source.options, source.options_where);
    if (sections.empty()) throw InputError(start, "there is no job; add a section such as [job]");
    return sections;
}

}  // namespace twinbed::fio
