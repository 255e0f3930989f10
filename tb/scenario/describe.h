#pragma once

#include <functional>

#include "tb/output/table.h"

// Descriptions made from declarations. A model or a workload is constructed with its defaults for this, and not run.

namespace twinbed {

class Parameter;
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

/// These show each parameter of a model, a workload or a GPU kernel, while it has its default.
using ShowParameter = std::function<void(const Parameter&)>;
void show_model_parameters(const std::string& name, const ShowParameter& show);
void show_workload_parameters(const std::string& name, const ShowParameter& show);
void show_kernel_parameters(const std::string& name, const ShowParameter& show);

/// Takes the testbench of load_bare_preset().
Description describe_preset(const Testbench& testbench);
Description describe_testbench(const Testbench& testbench);

}  // namespace twinbed
