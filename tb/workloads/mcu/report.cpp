#include "tb/workloads/mcu/report.h"

#include <fmt/core.h>

#include "models/core/text.h"
#include "tb/output/csv.h"
#include "tb/output/table.h"

namespace twinbed::mcu {

Columns make_columns(const Core& core, const Sizes& sizes, const GuestOutput& output, std::optional<int> exit_code) {
    // A guest that does not measure itself is measured whole.
    const double cycles = output.figure("Total Cycles").value_or(core.cycles());
    const double instructions = output.figure("Total Instructions").value_or(core.retired());
    const auto text = [](auto number) { return fmt::format("{}", number); };
    Columns columns{{"Total Cycles", text(cycles)},
                    {"Total Instructions", text(instructions)},
                    {"Total CPI", instructions > 0 ? fmt::format("{:.4f}", cycles / instructions) : ""},
                    {"Runtime [s]", fmt::format("{:.9g}", cycles / core.frequency().value)},
                    {"Simulated Instructions", text(core.retired())},
                    {"Total ROM", text(sizes.rom())},
                    {"Total RAM", text(sizes.ram())},
                    {"ROM read-only", text(sizes.read_only)},
                    {"ROM code", text(sizes.code)},
                    {"ROM misc", text(sizes.misc)},
                    {"RAM data", text(sizes.data)},
                    {"RAM zero-init data", text(sizes.zero_init)},
                    {"RAM stack", text(core.stack_peak())},
                    {"RAM heap", text(core.heap_peak())},
                    {"Validation", exit_code == 0 ? "True" : "False"}};
    for (const GuestOutput::Figure& figure : output.figures()) {
        if (std::ranges::count(columns, figure.name, &Columns::value_type::first) == 0)
            columns.emplace_back(figure.name, figure.text);
    }
    return columns;
}

std::string columns_as_table(const Columns& columns) {
    constexpr std::size_t most_rows = 30;
    Table table({"", ">"});
    std::size_t rows = 0;
    for (const auto& [name, value] : columns) {
        const bool is_count =
            !value.empty() && value.size() < 19 && value.find_first_not_of("0123456789") == std::string::npos;
        // Layers have a table of their own.
        if (!glob_matches("Layer* Cycles", name) && ++rows <= most_rows)
            table.add({name, is_count ? group_digits(std::stoll(value)) : value});
    }
    return table.text();
}

std::string columns_as_csv(const Columns& columns) {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const auto& [name, value] : columns) {
        names.push_back(csv_text(name));
        values.push_back(value);
    }
    return join(names, ",") + "\n" + join(values, ",") + "\n";
}

std::vector<FunctionShare> share_out(Core& core) {
    const std::vector<Program::Function>& functions = core.program().functions;
    std::vector<FunctionShare> shares(functions.size() + 1);
    for (const auto& [pc, spent] : core.profile()) {
        const Program::Function* function = core.program().function_at(pc);
        FunctionShare& share = function ? shares[function - functions.data()] : shares.back();
        if (share.name.empty()) share.name = function ? function->name : "(unknown)";
        share.spent += spent;
    }
    std::erase_if(shares, [](const FunctionShare& share) { return share.spent.cycles == 0; });
    std::ranges::stable_sort(shares, std::greater(), [](const FunctionShare& share) { return share.spent.cycles; });
    return shares;
}

std::string shares_as_table(const std::vector<FunctionShare>& shares, Cycle total) {
    constexpr std::size_t most_rows = 8;
    constexpr std::size_t widest_name = 50;
    Table table({"", ">cycles", ">", ""});
    for (const FunctionShare& share : std::span(shares).first(std::min(shares.size(), most_rows))) {
        const double part = static_cast<double>(share.spent.cycles) / static_cast<double>(total);
        table.add({share.name.substr(0, widest_name), group_digits(share.spent.cycles), percent(part), bar(part, 30)});
    }
    return table.empty() ? "" : table.text();
}

std::string shares_as_csv(const std::vector<FunctionShare>& shares) {
    std::string text = "function,cycles,instructions\n";
    for (const FunctionShare& share : shares)
        text += fmt::format("{},{},{}\n", csv_text(share.name), share.spent.cycles, share.spent.instructions);
    return text;
}

}  // namespace twinbed::mcu
