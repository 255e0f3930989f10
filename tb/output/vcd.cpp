#include <bit>
#include <utility>

#include <fmt/format.h>

#include "models/core/bytes.h"
#include "tb/output/files.h"
#include "tb/output/gtkwave_view.h"
#include "tb/output/signal_log.h"

namespace twinbed {
namespace {

std::string identifier(std::size_t index) {
    constexpr std::size_t letters = '~' - '!' + 1;
    std::string code;
    do {
        code += static_cast<char>('!' + index % letters);
        index /= letters;
    } while (index > 0);
    return code;
}

std::vector<std::string> split_path(const std::string& path) {
    std::vector<std::string> parts(1);
    for (const char letter : path) {
        if (letter == '.') {
            parts.emplace_back();
        } else {
            parts.back() += letter;
        }
    }
    return parts;
}

class VcdWriter final : public SignalWriter {
public:
    VcdWriter(const std::filesystem::path& folder, WaveView view)
        : file_(folder / "wave.vcd", OutputFile::Kind::recording), view_(std::move(view)) {}

    void begin(Time time, const std::vector<Signal>& signals) override {
        for (std::size_t index = 0; index < signals.size(); ++index) codes_.push_back(identifier(index) + "\n");
        text_ = "$version twinbed $end\n$timescale 1ps $end\n";
        declare(signals);
        text_ += fmt::format("$enddefinitions $end\n#{}\n$dumpvars\n", time.ps);
        first_time_ = written_time_ = time;
        for (std::size_t index = 0; index < signals.size(); ++index) add_value(index, signals[index]);
        text_ += "$end\n";
    }

    void change(Time time, int index, const Signal& signal) override {
        constexpr std::size_t batch_size = 1 << 16;
        add_time(time);
        add_value(index, signal);
        if (text_.size() < batch_size) return;
        file_.write(text_);
        text_.clear();
    }

    void end(Time time, const std::vector<Signal>& signals) override {
        add_time(time);
        file_.write(text_);
        file_.close();
        write_file(std::filesystem::path(file_.path()).replace_extension(".gtkw"),
                   make_gtkwave_view(view_, signals, {first_time_, time}));
    }

private:
    void declare(const std::vector<Signal>& signals) {
        std::vector<std::pair<std::vector<std::string>, std::size_t>> sorted;
        for (std::size_t index = 0; index < signals.size(); ++index)
            sorted.emplace_back(split_path(signals[index].path), index);
        std::ranges::sort(sorted);
        std::vector<std::string> open;
        for (auto& [scopes, index] : sorted) {
            const std::string name = scopes.back();
            scopes.pop_back();
            enter(open, scopes);
            const int bits = signals[index].bits;
            text_ += fmt::format("$var wire {} {} {}{} $end\n", bits, identifier(index), name,
                                 bits > 1 ? fmt::format(" [{}:0]", bits - 1) : "");
        }
        enter(open, {});
    }

    void enter(std::vector<std::string>& open, const std::vector<std::string>& scopes) {
        const auto shared = static_cast<std::size_t>(std::ranges::mismatch(open, scopes).in1 - open.begin());
        for (std::size_t level = shared; level < open.size(); ++level) text_ += "$upscope $end\n";
        for (std::size_t level = shared; level < scopes.size(); ++level)
            text_ += "$scope module " + scopes[level] + " $end\n";
        open = scopes;
    }

    void add_time(Time time) {
        if (time == std::exchange(written_time_, time)) return;
        const fmt::format_int digits(time.ps);
        text_.append(1, '#').append(digits.data(), digits.size()).append(1, '\n');
    }

    /// As ASCII in a vector, which any reader of VCD takes. GTKWave shows it as text.
    void add_label(std::string_view label) {
        text_ += label.empty() ? "bz" : "b";
        if (!label.empty()) {
            for (const char letter : fmt::format("{:<{}.{}}", label, Track::letters, Track::letters))
                text_ += fmt::format("{:08b}", static_cast<unsigned char>(letter));
        }
        text_ += ' ';
    }

    void add_value(std::size_t index, const Signal& signal) {
        if (signal.track) {
            add_label(signal.track->label_of(signal.value));
        } else if (signal.bits == 1) {
            text_ += signal.value != 0 ? '1' : '0';
        } else {
            const std::uint64_t value = static_cast<std::uint64_t>(signal.value) & low_bits(signal.bits);
            text_ += 'b';
            for (int bit = 63 - std::countl_zero(value | 1); bit >= 0; --bit)
                text_ += (value >> bit & 1) != 0 ? '1' : '0';
            text_ += ' ';
        }
        text_ += codes_[index];
    }

    OutputFile file_;
    WaveView view_;
    std::vector<std::string> codes_;
    std::string text_;
    Time first_time_;
    Time written_time_;
};

}  // namespace

std::unique_ptr<SignalWriter> make_vcd_writer(const std::filesystem::path& folder, const WaveView& view) {
    return std::make_unique<VcdWriter>(folder, view);
}

}  // namespace twinbed
