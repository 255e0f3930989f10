#include "tb/explore/sweep/journal.h"

#include <utility>

#include <fcntl.h>
#include <fmt/core.h>

#include "models/core/error.h"
#include "tb/os/line_reader.h"
#include "tb/output/files.h"

namespace twinbed::explore {
namespace {

/// Unlike flock(), this lock is not shared with a child that is just being started, so it ends with this process.
bool is_locked_by_another(int file) {
    struct flock whole {};
    whole.l_type = F_WRLCK;
    return fcntl(file, F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
}

}  // namespace

Journal::Journal(const std::filesystem::path& folder)
    : path_(folder / file_name), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    if (!file_) throw OutputError(path_, errno);
    const auto lock = [&] {
        if (is_locked_by_another(*file_))
            throw InputError(fmt::format("another sweep is at work in {}; wait for it, or end it", folder.string()));
    };
    {
        LineReader lines(path_);
        lock();
        for (auto line = lines.next(); line && !lines.was_cut_short(); line = lines.next()) index(*line);
    }
    lock();  // closing any descriptor of a file unlocks it
    if (ftruncate(*file_, end_) != 0) throw OutputError(path_, errno);
}

void Journal::index(std::string_view line) {
    const off_t start = std::exchange(end_, end_ + std::ssize(line) + 1);
    try {
        const Json json = parse_stored(line);
        const Line place{start, static_cast<std::uint32_t>(line.size()), read_outcome(json).has_result()};
        lines_[json.at("run")] = place;
    } catch (const Json::exception&) {
        return;  // which only means that its run is done again
    }
}

Outcome Journal::get(std::size_t run) const {
    const Line& line = lines_.at(run);
    std::string text(line.length, '\0');
    if (pread(*file_, text.data(), text.size(), line.start) != std::ssize(text))
        throw std::runtime_error(fmt::format("{} was changed while the sweep ran; resume it", path_.string()));
    return read_outcome(Json::parse(text));
}

void Journal::add(std::size_t run, const Outcome& outcome) {
    Json json{{"run", run}};
    json.update(outcome_json(outcome));
    const std::string line = dump(json) + "\n";
    for (std::string_view rest = line; !rest.empty();) {
        const ssize_t written = write(*file_, rest.data(), rest.size());
        if (written < 0 && errno != EINTR) throw OutputError(path_, errno);
        rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
    lines_[run] = {end_, static_cast<std::uint32_t>(line.size() - 1), outcome.has_result()};
    end_ += std::ssize(line);
}

void Journal::forget_unfinished() {
    std::erase_if(lines_, [](const auto& entry) { return !entry.second.has_result; });
}

}  // namespace twinbed::explore
