#include "tb/output/csv.h"

#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include <fmt/format.h>

#include "models/core/text.h"
#include "tb/output/files.h"

namespace twinbed {

std::string csv_text(const std::string& text) {
    const std::string_view bare = trim(text);
    const std::string safe = !bare.empty() && std::strchr("=+-@", bare[0]) ? "'" + text : text;
    return safe.find_first_of(",;\"\n\r\t") == std::string::npos ? safe : "\"" + replace_all(safe, "\"", "\"\"") + "\"";
}

void write_csv(const Result::Series& series, const std::filesystem::path& folder) {
    constexpr std::size_t batch_size = 1 << 16;
    OutputFile file(folder / (series.name + ".csv"));
    file.write("sample,cycles,ns\n");
    // Few values occur, and formatting a fraction is slow, so the ends of rows are kept.
    struct Ending {
        std::int64_t cycles = -1;
        std::array<char, 48> text{};
        std::size_t size = 0;
    };
    std::vector<Ending> endings(256);
    std::vector<char> rows(batch_size + 2 * sizeof(Ending));
    char* at = rows.data();
    for (std::size_t index = 0; index < series.cycles.size(); ++index) {
        const std::uint32_t cycles = series.cycles[index];
        Ending& ending = endings[cycles % endings.size()];
        if (std::exchange(ending.cycles, cycles) != cycles) {
            ending.size = fmt::format_to_n(ending.text.data(), ending.text.size(), ",{},{:.3f}\n", cycles,
                                           cycles * 1e9 / series.clock.value)
                              .size;
        }
        at = std::to_chars(at, at + sizeof(Ending), index).ptr;
        std::memcpy(at, ending.text.data(), ending.text.size());
        at += ending.size;
        if (at >= rows.data() + batch_size) file.write({rows.data(), std::exchange(at, rows.data())});
    }
    file.write({rows.data(), at});
    file.close();
}

}  // namespace twinbed
