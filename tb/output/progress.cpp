#include "tb/output/progress.h"

#include <string>

#include <fmt/core.h>
#include <unistd.h>

#include "models/core/quantity.h"
#include "tb/output/files.h"

namespace twinbed {
namespace {

std::string format_duration(double seconds) {
    if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
    return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void Progress::update(Time simulated, double done) {
    if (is_due(done)) report(format_time(simulated) + " simulated", done);
}

void Progress::update(const std::string& state, double done) {
    if (is_due(done)) report(state, done);
}

bool Progress::is_due(double done) {
    const Wall::time_point now = Wall::now();
    if (done < last_done_ || last_done_ < 0) {
        phase_began_ = now;
        done_at_phase_start_ = done;
    }
    last_done_ = done;
    return now >= next_report_;
}

void Progress::report(std::string text, double done) {
    const Wall::time_point now = Wall::now();
    if (done > done_at_phase_start_) {
        const double elapsed = std::chrono::duration<double>(now - phase_began_).count();
        text += fmt::format(", {:.0f}% done, about {} left", 100 * done,
                            format_duration(elapsed * (1 - done) / (done - done_at_phase_start_)));
    }
    line_open_ = isatty(STDERR_FILENO) != 0;
    say(line_open_ ? "\r\033[K" + text : text + "\n");
    next_report_ = now + std::chrono::milliseconds(line_open_ ? 250 : 10'000);
}

void Progress::clear() {
    if (line_open_) say("\r\033[K");
    line_open_ = false;
}

}  // namespace twinbed
