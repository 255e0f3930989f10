#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "models/core/error.h"
#include "models/core/time.h"
#include "tb/workloads/fio/job.h"
#include "tb/workloads/fio/sections.h"
#include "tb/workloads/fio/values.h"

namespace twinbed::fio {

/// Keeps each note once, however many jobs share its line.
class Notebook {
public:
    void add(const Location& where, const std::string& text);

    /// In the order of their lines.
    std::vector<Note> notes() const;

private:
    std::set<std::tuple<std::string, int, std::string, std::string>> notes_;
};

/// The values of a section's options, by their main names. Errors name the option and its line.
class JobOptions {
public:
    JobOptions(const Section& section, const Target& target, Notebook& notebook);

    /// Refuses the first option that is unknown or not modelled, and notes those that are ignored.
    void screen() const;

    bool has(const std::string& name) const { return section_.options.contains(name); }

    /// Whether it is given, and after `other` if that is too.
    bool overrides(const std::string& name, const std::string& other) const;

    /// With its variables replaced.
    std::string text(const std::string& name, const std::string& otherwise = "") const;
    std::string choice(const std::string& name, const std::string& otherwise,
                       const std::vector<std::string>& valid) const;
    bool flag(const std::string& name, bool otherwise = false) const;
    std::int64_t number(const std::string& name, std::int64_t otherwise, std::int64_t least = 0,
                        std::int64_t most = largest_number) const;
    Time span(const std::string& name, Time unit) const;

    /// The parts of "read,write,trim". The last one given stands for the rest, and an empty one means the default.
    PerKind<std::string> per_kind(const std::string& name) const;

    /// Reads `part` of the option's value.
    std::int64_t amount(const std::string& name, const std::string& part, std::int64_t least, std::int64_t most) const;

    /// The option's line, or the section's if it is not given.
    Location where(const std::string& name) const;
    [[noreturn]] void refuse(const std::string& name, const std::string& message) const;
    void note(const std::string& name, const std::string& text) const;

private:
    void screen_one(const std::string& name) const;
    std::string expand(const std::string& name, const std::string& value) const;

    const Section& section_;
    const Target& target_;
    Notebook& notebook_;
    int kb_base_ = 1024;
};

}  // namespace twinbed::fio
