#include <map>
#include <utility>

#include <fmt/core.h>

#include "tb/output/files.h"
#include "tb/output/signal_log.h"

namespace twinbed {
namespace {

/// Each top-level component is a process. A track or a one-bit signal is a row of slices in it, and any other signal a
/// counter. Paths and labels hold no character that JSON would need to escape.
class TimelineWriter final : public SignalWriter {
public:
    explicit TimelineWriter(const std::filesystem::path& folder)
        : file_(folder / "timeline.json", OutputFile::Kind::recording) {}

    void begin(Time time, const std::vector<Signal>& signals) override {
        rows_.resize(signals.size());
        file_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
        for (std::size_t index = 0; index < signals.size(); ++index) {
            if (signals[index].value != 0) change(time, static_cast<int>(index), signals[index]);
        }
    }

    void change(Time time, int index, const Signal& signal) override {
        Row& row = rows_[index];
        const bool has_slices = signal.track || signal.bits == 1;
        if (row.process == 0) introduce(index, signal, has_slices);
        if (!has_slices)
            return event('C', row.name, index, fmt::format(R"({},"args":{{"value":{}}})", stamp(time), signal.value));
        end_slice(time, index);
        if (signal.value == 0) return;
        row.slice = signal.track ? signal.track->label_of(signal.value) : row.name;
        event('B', row.slice, index, stamp(time));
    }

    void end(Time time, const std::vector<Signal>& signals) override {
        for (std::size_t index = 0; index < signals.size(); ++index) end_slice(time, static_cast<int>(index));
        file_.write("\n]}\n");
        file_.close();
    }

private:
    struct Row {
        std::size_t process = 0;  // until it has been introduced
        std::string name;
        std::string slice;  // the one that is open, if any
    };

    static std::string stamp(Time time) {
        return fmt::format(R"("ts":{}.{:06})", time.ps / 1'000'000, time.ps % 1'000'000);
    }

    void end_slice(Time time, int index) {
        if (!rows_[index].slice.empty()) event('E', std::exchange(rows_[index].slice, ""), index, stamp(time));
    }

    void introduce(int index, const Signal& signal, bool has_slices) {
        const std::size_t dot = signal.path.find('.');
        const std::string component = signal.path.substr(0, dot);
        const auto [process, is_new] = components_.emplace(component, components_.size() + 1);
        const Row& row = rows_[index] = {process->second, signal.path.substr(dot + 1), ""};
        if (is_new) event('M', "process_name", index, fmt::format(R"("args":{{"name":"{}"}})", component));
        if (has_slices) event('M', "thread_name", index, fmt::format(R"("args":{{"name":"{}"}})", row.name));
    }

    void event(char phase, const std::string& name, int index, const std::string& rest) {
        constexpr int first_thread = 100'000;  // clear of the process numbers
        file_.write(fmt::format(R"({}{{"ph":"{}","name":"{}","pid":{},"tid":{},{}}})", separator_, phase, name,
                                rows_[index].process, first_thread + index, rest));
        separator_ = ",\n";
    }

    OutputFile file_;
    const char* separator_ = "\n";
    std::map<std::string, std::size_t> components_;
    std::vector<Row> rows_;  // by signal
};

}  // namespace

std::unique_ptr<SignalWriter> make_timeline_writer(const std::filesystem::path& folder) {
    return std::make_unique<TimelineWriter>(folder);
}

}  // namespace twinbed
