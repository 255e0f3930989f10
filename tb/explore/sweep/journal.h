#pragma once

#include <unordered_map>

#include "tb/explore/runs/outcome.h"
#include "tb/os/descriptor.h"

namespace twinbed::explore {

/// journal.jsonl: a line for each finished run, in the order of their ending. Only an index of it stays in memory.
class Journal {
public:
    static constexpr const char* file_name = "journal.jsonl";

    /// Locks the folder against other sweeps, and throws InputError if it cannot. A line that a kill has cut short is
    /// dropped.
    explicit Journal(const std::filesystem::path& folder);

    bool has(std::size_t run) const { return lines_.contains(run); }
    std::size_t size() const { return lines_.size(); }
    Outcome get(std::size_t run) const;

    /// Throws OutputError.
    void add(std::size_t run, const Outcome& outcome);

    /// Has the runs without a result of their own count as not done.
    void forget_unfinished();

private:
    struct Line {
        off_t start;
        std::uint32_t length;
        bool has_result;
    };

    void index(std::string_view line);

    std::filesystem::path path_;
    Descriptor file_;
    off_t end_ = 0;
    std::unordered_map<std::size_t, Line> lines_;
};

}  // namespace twinbed::explore
