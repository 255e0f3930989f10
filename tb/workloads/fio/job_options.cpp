#include "tb/workloads/fio/job_options.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/os/text_file.h"
#include "tb/workloads/fio/vocabulary.h"

namespace twinbed::fio {

void Notebook::add(const Location& where, const std::string& text) {
    notes_.emplace(where.file, where.line, where.key, text);
}

std::vector<Note> Notebook::notes() const {
    std::vector<Note> all;
    all.reserve(notes_.size());
    for (const auto& [file, line, key, text] : notes_) all.push_back({{file, line, key}, text});
    return all;
}

JobOptions::JobOptions(const Section& section, const Target& target, Notebook& notebook)
    : section_(section), target_(target), notebook_(notebook) {
    kb_base_ = std::stoi(choice("kb_base", "1024", {"1000", "1024"}));
}

void JobOptions::screen() const {
    std::map<int, std::string> in_order;
    for (const auto& [name, assignment] : section_.options) in_order[assignment->order] = name;
    for (const auto& entry : in_order) screen_one(entry.second);
}

void JobOptions::screen_one(const std::string& name) const {
    const Assignment& assignment = *section_.options.at(name);
    const Treatment* treatment = treatment_of(name);
    if (treatment == nullptr) {
        throw InputError(assignment.where, fmt::format("unknown option {}; {}", excerpt(name),
                                                       suggest(lower_case(name.substr(0, 60)), all_option_names())));
    }
    if (treatment->kind == Treatment::Kind::ignored) {
        note(name, fmt::format("{} is ignored: {}.", assignment.key, treatment->reason));
    } else if (treatment->kind == Treatment::Kind::refused) {
        const std::vector<std::string>& harmless = treatment->harmless;
        if (harmless.empty()) refuse(name, fmt::format("{}; remove it", treatment->reason));
        if (!assignment.value || std::ranges::count(harmless, text(name)) == 0) {
            refuse(name, fmt::format("{}; remove it or set it to {}", treatment->reason, harmless[0]));
        }
        note(name, fmt::format("{} is ignored: with this value it changes nothing.", assignment.key));
    }
}

bool JobOptions::overrides(const std::string& name, const std::string& other) const {
    return has(name) && (!has(other) || section_.options.at(name)->order > section_.options.at(other)->order);
}

std::string JobOptions::text(const std::string& name, const std::string& otherwise) const {
    if (!has(name)) return otherwise;
    std::string value = expand(name, section_.options.at(name)->value.value_or(""));
    if (value.empty()) refuse(name, "it has no value; give one after =");
    return value;
}

std::string JobOptions::expand(const std::string& name, const std::string& value) const {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = value.find("${"); at != std::string::npos; at = value.find("${", done)) {
        const std::size_t end = value.find('}', at);
        if (end == std::string::npos) refuse(name, "'${' is not closed; write ${NAME}");
        const std::string variable = value.substr(at + 2, end - at - 2);
        const char* found = std::getenv(variable.c_str());
        if (found == nullptr)
            refuse(name, fmt::format("the environment has no {}; set it, or write the value here", excerpt(variable)));
        note(name, fmt::format("{} takes {} from the environment variable {}.", name, excerpt(found), variable));
        result += value.substr(done, at - done) + found;
        done = end + 1;
    }
    result = replace_all(result + value.substr(done), "$pagesize", "4096");
    result = replace_all(result, "$ncpus", std::to_string(target_.cores));
    return replace_all(result, "$mb_memory", std::to_string(target_.memory >> 20));
}

std::string JobOptions::choice(const std::string& name, const std::string& otherwise,
                               const std::vector<std::string>& valid) const {
    std::string value = text(name, otherwise);
    if (std::ranges::count(valid, value) == 0) {
        refuse(name, fmt::format("{} is unknown or not modelled; choose from: {}", excerpt(value), join(valid, ", ")));
    }
    return value;
}

bool JobOptions::flag(const std::string& name, bool otherwise) const {
    if (!has(name)) return otherwise;
    return !section_.options.at(name)->value || choice(name, "", {"0", "1"}) == "1";
}

std::int64_t JobOptions::number(const std::string& name, std::int64_t otherwise, std::int64_t least,
                                std::int64_t most) const {
    return has(name) ? amount(name, text(name), least, most) : otherwise;
}

Time JobOptions::span(const std::string& name, Time unit) const {
    return located_at(where(name), [&] { return parse_span(text(name, "0"), unit); });
}

PerKind<std::string> JobOptions::per_kind(const std::string& name) const {
    std::vector<std::string> parts = split_at(text(name), ",");
    if (parts.size() > 3) refuse(name, "it has more than three parts; write read,write,trim");
    while (parts.size() < 3) parts.push_back(parts.back());
    return {parts[0], parts[1], parts[2]};
}

std::int64_t JobOptions::amount(const std::string& name, const std::string& part, std::int64_t least,
                                std::int64_t most) const {
    const std::int64_t value = located_at(where(name), [&] { return parse_amount(part, kb_base_); });
    if (value < least)
        refuse(name, fmt::format("{} is too small; give at least {}", excerpt(part), group_digits(least)));
    if (value > most) refuse(name, fmt::format("{} is too large; give at most {}", excerpt(part), group_digits(most)));
    return value;
}

Location JobOptions::where(const std::string& name) const {
    if (!has(name)) return {section_.where.file, section_.where.line, name};
    const Assignment& assignment = *section_.options.at(name);
    return {assignment.where.file, assignment.where.line, assignment.key};
}

void JobOptions::refuse(const std::string& name, const std::string& message) const {
    throw InputError(where(name), message);
}

void JobOptions::note(const std::string& name, const std::string& text) const {
    notebook_.add(has(name) ? section_.options.at(name)->where : section_.where, text);
}

}  // namespace twinbed::fio
