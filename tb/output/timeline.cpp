#include <map>

#include <fmt/core.h>

#include "tb/output/files.h"
#include "tb/output/signal_log.h"

namespace twinbed {
namespace {

/// Each top-level component is a process. A one-bit signal is a track of slices in it, and any other a counter.
/// Signal paths hold no character that JSON would need to escape.
class TimelineWriter final : public SignalWriter {
public:
    explicit TimelineWriter(const std::filesystem::path& folder) : file_(folder / "timeline.json") {}

    void begin(Time time, const std::vector<Signal>& signals) override {
        processes_.resize(signals.size());
        file_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
        for (std::size_t index = 0; index < signals.size(); ++index) {
            if (signals[index].value != 0) change(time, static_cast<int>(index), signals[index]);
        }
    }

    void change(Time time, int index, const Signal& signal) override {
        const std::string name = signal.path.substr(signal.path.find('.') + 1);
        if (processes_[index] == 0) introduce(index, signal, name);
        const std::string microseconds = fmt::format("{}.{:06}", time.ps / 1'000'000, time.ps % 1'000'000);
        if (signal.bits == 1) {
            event(signal.value != 0 ? 'B' : 'E', name, index, fmt::format(R"("ts":{})", microseconds));
        } else {
            event('C', name, index, fmt::format(R"("ts":{},"args":{{"value":{}}})", microseconds, signal.value));
        }
    }

    void end(Time time, const std::vector<Signal>& signals) override {
        for (std::size_t index = 0; index < signals.size(); ++index) {
            if (signals[index].bits == 1 && signals[index].value != 0)
                change(time, static_cast<int>(index), {signals[index].path});
        }
        file_.write("\n]}\n");
        file_.close();
    }

private:
    void introduce(int index, const Signal& signal, const std::string& name) {
        const std::string component = signal.path.substr(0, signal.path.find('.'));
        const auto [process, is_new] = components_.emplace(component, components_.size() + 1);
        processes_[index] = process->second;
        if (is_new) event('M', "process_name", index, fmt::format(R"("args":{{"name":"{}"}})", component));
        if (signal.bits == 1) event('M', "thread_name", index, fmt::format(R"("args":{{"name":"{}"}})", name));
    }

    void event(char phase, const std::string& name, int index, const std::string& rest) {
        constexpr int first_thread = 100'000;  // clear of the process numbers
        file_.write(fmt::format(R"({}{{"ph":"{}","name":"{}","pid":{},"tid":{},{}}})", separator_, phase, name,
                                processes_[index], first_thread + index, rest));
        separator_ = ",\n";
    }

    OutputFile file_;
    const char* separator_ = "\n";
    std::map<std::string, std::size_t> components_;
    std::vector<std::size_t> processes_;  // by signal; 0 until it has been introduced
};

}  // namespace

std::unique_ptr<SignalWriter> make_timeline_writer(const std::filesystem::path& folder) {
    return std::make_unique<TimelineWriter>(folder);
}

}  // namespace twinbed
