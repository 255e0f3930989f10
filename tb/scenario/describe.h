#pragma once

#include "tb/output/table.h"

// Descriptions made from declarations. A model or a workload is constructed with its defaults for this, and not run.

namespace twinbed {

class Testbench;

struct Description {
    std::string name;
    std::string summary;
    std::vector<std::pair<std::string, Table>> tables{};

    std::string text() const;
    std::string markdown() const;
};

Description describe_model(const std::string& name);
Description describe_step(const std::string& name);
Description describe_kernel(const std::string& name);
Description describe_run_settings();

/// Takes the testbench of load_bare_preset().
Description describe_preset(const Testbench& testbench);
Description describe_testbench(const Testbench& testbench);

}  // namespace twinbed
