#pragma once

#include "tb/explore/commands.h"
#include "tb/explore/runs/outcome.h"

namespace twinbed::explore {

/// What a column can be.
struct Known {
    std::string name;
    bool is_setting;
    std::optional<Unit> unit;  ///< a setting without one is taken as text
    bool whole = false;
};

/// A user's table, with a column for each setting and each metric, or with the columns `metric` and `value`.
struct Measurements {
    struct Row {
        int line;
        std::vector<Override> settings;  ///< as `--set` takes them
        std::vector<Figure> figures;
    };

    std::vector<Row> rows;
    Words notes;         ///< on what was left out or had to be guessed
    Words without_unit;  ///< the metrics that were taken to be in their base unit
};

/// Of several known names that are alike, the first is taken. Throws InputError.
Measurements read_measurements(const std::string& file, const std::vector<Known>& known, const Reading& reading,
                               std::int64_t most_lines = 2'100'000);

}  // namespace twinbed::explore
