#include "tb/output/csv.h"

#include <unordered_map>

#include <fmt/format.h>

#include "tb/output/files.h"

namespace twinbed {

void write_csv(const Result::Series& series, const std::filesystem::path& folder) {
    constexpr std::size_t batch_size = 1 << 16;
    OutputFile file(folder / (series.name + ".csv"));
    std::string rows = "sample,cycles,ns\n";
    // Few values occur, and formatting a fraction is slow.
    std::unordered_map<std::uint32_t, std::string> endings;
    for (std::size_t index = 0; index < series.cycles.size(); ++index) {
        const std::uint32_t cycles = series.cycles[index];
        std::string& ending = endings[cycles];
        if (ending.empty()) ending = fmt::format(",{},{:.3f}\n", cycles, cycles * 1e9 / series.clock.value);
        const fmt::format_int number(index);
        rows.append(number.data(), number.size()).append(ending);
        if (rows.size() < batch_size) continue;
        file.write(rows);
        rows.clear();
    }
    file.write(rows);
    file.close();
}

}  // namespace twinbed
