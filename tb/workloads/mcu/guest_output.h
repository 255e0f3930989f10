#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace twinbed::mcu {

/// Reads what a guest prints, for the lines that MLonMCU parses.
class GuestOutput {
public:
    struct Figure {
        std::string name;
        std::string text;
        double value;
    };

    void add(std::string_view text);

    /// After the last.
    void finish();

    std::int64_t size() const { return size_; }

    /// From "MLONMCU EXIT: N".
    const std::optional<int>& exit_code() const { return exit_code_; }

    /// From each "# name: number" between "Program start." and "Program finish.".
    const std::vector<Figure>& figures() const { return figures_; }
    std::optional<double> figure(std::string_view name) const;

    /// The last of its other lines, fit for a terminal.
    std::string tail() const;

private:
    void take_line();
    bool take_figure(std::string_view line);

    std::int64_t size_ = 0;
    std::string line_;
    bool is_measuring_ = false;
    std::optional<int> exit_code_;
    std::vector<Figure> figures_;
    std::deque<std::string> tail_;
    bool tail_is_cut_ = false;
};

}  // namespace twinbed::mcu
