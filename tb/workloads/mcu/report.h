#pragma once

#include "models/mcu/core.h"
#include "tb/workloads/mcu/guest_output.h"
#include "tb/workloads/mcu/sizes.h"

// The tables of a firmware's run.

namespace twinbed::mcu {

/// MLonMCU's columns, by name. The guest's own figures are among them.
using Columns = std::vector<std::pair<std::string, std::string>>;

/// `exit_code` is empty if the program has not exited.
Columns make_columns(const Core& core, const Sizes& sizes, const GuestOutput& output, std::optional<int> exit_code);
std::string columns_as_table(const Columns& columns);
std::string columns_as_csv(const Columns& columns);

/// Each function's own cycles, without those of what it calls.
struct FunctionShare {
    std::string name;
    Spent spent;
};

/// The dearest come first.
std::vector<FunctionShare> share_out(Core& core);
std::string shares_as_table(const std::vector<FunctionShare>& shares, Cycle total);
std::string shares_as_csv(const std::vector<FunctionShare>& shares);

}  // namespace twinbed::mcu
