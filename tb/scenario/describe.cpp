#include "tb/scenario/describe.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "models/core/model.h"
#include "models/core/port.h"
#include "models/core/text.h"
#include "models/gpu/kernel.h"
#include "platforms/library.h"
#include "tb/scenario/testbench.h"

namespace twinbed {
namespace {

/// One model as each revision of its card builds it. A model outside a card has a single version.
class Versions {
public:
    static constexpr std::array<const char*, 2> revisions{"2025", "2021"};

    explicit Versions(const Models::Entry& entry) {
        if (entry.container.empty()) {
            scopes.push_back(&make(entry, sc_core::sc_gen_unique_name("described")));
            return;
        }
        for (const char* revision : revisions) {
            const sc_core::sc_module_name card(sc_core::sc_gen_unique_name("card"));
            simulation().settings.add(std::string(card) + ".revision", revision);
            make(*Models::find(entry.container), card);
            scopes.push_back(&make(entry, "described"));
        }
    }

    std::vector<const Scope*> scopes;

private:
    /// The kernel and the agenda keep pointers to every model, so these live until the process ends.
    static Model& make(const Models::Entry& entry, const sc_core::sc_module_name& name) {
        static auto& models = *new std::vector<std::unique_ptr<Model>>;
        return *models.emplace_back(entry.make(name));
    }
};

/// Groups the declarations of all versions by name, with null where a version lacks one.
template <class Kind>
std::vector<std::vector<const Kind*>> by_name(const std::vector<const Scope*>& versions) {
    std::vector<std::vector<const Kind*>> groups;
    std::map<std::string, std::size_t> places;
    for (std::size_t version = 0; version < versions.size(); ++version) {
        for (const Kind* declared : versions[version]->declared<Kind>()) {
            const auto [place, is_new] = places.emplace(declared->name(), groups.size());
            if (is_new) groups.emplace_back(versions.size());
            groups[place->second][version] = declared;
        }
    }
    return groups;
}

std::string origin_of(const Parameter& parameter) {
    return std::array{"", "source", "datasheet", "fitted", "assumed"}.at(static_cast<std::size_t>(parameter.origin()));
}

Table parameters(const std::vector<const Scope*>& versions) {
    Table table({"name", "default", "in 2021", "range", "origin", "meaning"});
    for (const auto& group : by_name<Parameter>(versions)) {
        const Parameter& parameter = *group.front();
        const std::string older = group.back()->text();
        table.add({parameter.name(), parameter.text(), older == parameter.text() ? "" : older, parameter.allowed_text(),
                   origin_of(parameter), parameter.doc() + (parameter.is_live() ? " (live)" : "")});
    }
    return table;
}

Table registers(const std::vector<const Scope*>& versions) {
    Table table({"name", ">offset", ">in 2021", "access", ">bits", ">reset", "meaning"});
    auto groups = by_name<Register>(versions);
    const auto any = [](const std::vector<const Register*>& group) {
        return group.front() ? group.front() : group.back();
    };
    std::ranges::stable_sort(groups, {},
                             [&](const auto& group) { return std::pair(!group.front(), any(group)->offset()); });
    for (const auto& group : groups) {
        const Register::Spec& spec = any(group)->spec();
        const auto offset = [](const Register* reg) { return reg ? fmt::format("{:#x}", reg->offset()) : "none"; };
        std::string doc = any(group)->doc();
        for (const Field& field : spec.fields) doc += fmt::format("; {} is bit {}", field.name, field.shift);
        if (spec.count > 1) doc += fmt::format("; {} bytes apart", spec.stride);
        table.add({any(group)->name() + (spec.count > 1 ? fmt::format("[{}]", spec.count) : ""), offset(group.front()),
                   offset(group.back()) == offset(group.front()) ? "" : offset(group.back()),
                   std::array{"RW", "R", "W"}.at(static_cast<std::size_t>(spec.access)), std::to_string(spec.bits),
                   spec.reset == 0 ? "" : fmt::format("{:#x}", spec.reset), doc});
    }
    return table;
}

Table ports(const Scope& scope) {
    Table table({"name", "kind", "meaning"});
    for (const Port* port : scope.declared<Port>()) {
        if (!port->is_hidden()) table.add({port->name(), std::string(port->kind()), port->doc()});
    }
    return table;
}

template <class Kind>
Table names_and_docs(const Scope& scope) {
    Table table({"name", "meaning"});
    for (const Kind* declared : scope.declared<Kind>()) table.add({declared->name(), declared->doc()});
    return table;
}

/// Only the names, since there are many and they follow a few patterns.
Table signals(const Scope& scope) {
    std::vector<std::string> names;
    for (const Probe* probe : scope.declared<Probe>()) {
        if (!probe->name().starts_with("finding.")) names.push_back(probe->name());
    }
    Table table({"names"});
    for (std::size_t first = 0; first < names.size(); first += 6) {
        table.add({join({&names[first], &names[std::min(first + 6, names.size()) - 1] + 1}, ", ")});
    }
    return table;
}

Table metrics(const std::vector<Metric*>& declared) {
    Table table({"name", "unit", "meaning"});
    for (const Metric* metric : declared) {
        if (!metric->name().empty()) table.add({metric->name(), std::string(symbol(metric->unit())), metric->doc()});
    }
    return table;
}

/// A variable is described by the parameter that it sets.
Table variables(const Testbench& testbench) {
    Table table({"name", "value", "range", "meaning"});
    const std::vector<Parameter*> all = testbench.parameters();
    for (const Node& variable : testbench.scenario().variables.map()) {
        const auto user = std::ranges::find_if(all, [&](const Parameter* parameter) {
            return parameter->set_at() && *parameter->set_at() == variable.where;
        });
        std::string value = variable.kind() == Node::Kind::text ? variable.text() : "(a list)";
        if (value.find('\n') != std::string::npos) value = "(several lines)";
        table.add({variable.key, value, user == all.end() ? "" : (*user)->allowed_text(),
                   user == all.end() ? "" : (*user)->doc()});
    }
    return table;
}

}  // namespace

std::string Description::text() const {
    std::string text = styled(name, Style::bold) + "\n" + wrap(summary, 2);
    for (const auto& [title, table] : tables) {
        if (!table.empty()) text += "\n" + styled(title, Style::bold) + "\n" + table.text();
    }
    return text;
}

std::string Description::markdown() const {
    std::string text = fmt::format("\n## {}\n\n{}.\n", name, summary);
    for (const auto& [title, table] : tables) {
        if (!table.empty()) text += fmt::format("\n**{}**\n\n{}", title, table.markdown());
    }
    return text;
}

Description describe_model(const std::string& name) {
    const Models::Entry& entry = *Models::find(name);
    const Versions versions(entry);
    const Scope& newest = *versions.scopes.front();
    return {name,
            entry.doc,
            {{"Parameters", parameters(versions.scopes)},
             {"Ports", ports(newest)},
             {"Registers", registers(versions.scopes)},
             {"Counters", names_and_docs<Counter>(newest)},
             {"Findings", names_and_docs<Finding>(newest)},
             {"Signals", signals(newest)}}};
}

Description describe_step(const std::string& name) {
    const Workloads::Entry* entry = Workloads::find(name);
    if (!entry) return {name, built_in_steps().at(name)};
    Settings none;
    const std::unique_ptr<Workload> workload = entry->make({nullptr, none});
    Description description{
        name,
        entry->doc,
        {{"Parameters", parameters({workload.get()})}, {"Metrics", metrics(workload->declared<Metric>())}}};
    for (const Scope& part : workload->parts())
        description.tables.emplace_back("Findings", names_and_docs<Finding>(part));
    return description;
}

Description describe_kernel(const std::string& name) {
    const gpu::Kernels::Entry& entry = *gpu::Kernels::find(name);
    Settings none;
    Scope step("", none);
    const std::unique_ptr<gpu::Kernel> kernel = entry.make(&step);
    return {name, "A kernel for gpu.launch: " + entry.doc, {{"Parameters", parameters({&step})}}};
}

void show_model_parameters(const std::string& name, const ShowParameter& show) {
    const Versions versions(*Models::find(name));
    for (const auto& group : by_name<Parameter>(versions.scopes)) show(*group.front());
}

void show_workload_parameters(const std::string& name, const ShowParameter& show) {
    Settings none;
    const std::unique_ptr<Workload> workload = Workloads::find(name)->make({nullptr, none});
    for (const Parameter* parameter : workload->declared<Parameter>()) show(*parameter);
}

void show_kernel_parameters(const std::string& name, const ShowParameter& show) {
    Settings none;
    Scope step("", none);
    const std::unique_ptr<gpu::Kernel> kernel = gpu::Kernels::find(name)->make(&step);
    for (const Parameter* parameter : step.declared<Parameter>()) show(*parameter);
}

Description describe_preset(const Testbench& testbench) {
    const Scenario& scenario = testbench.scenario();
    const Node preset = load_document(FileKind::preset, argument(scenario.name));
    Table table({"name", "value", "origin", "meaning"});
    if (const Node* fitted_on = preset.find("scenario")) {
        for (const char* group : preset_groups) {
            for (const Node& value : preset[group].map()) table.add({value.key, value.text(), group});
        }
        return {scenario.name, scenario.title + ". " + scenario.description, {{"For " + fitted_on->text(), table}}};
    }
    for (const Parameter* parameter : testbench.platform().models().front()->declared<Parameter>()) {
        const auto* group =
            std::ranges::find_if(preset_groups, [&](const char* key) { return preset[key].find(parameter->name()); });
        table.add({parameter->name(), parameter->text(), group == preset_groups.end() ? "(default)" : *group,
                   parameter->doc()});
    }
    return {scenario.name,
            scenario.title + ". " + scenario.description,
            {{"Parameters of the model " + preset["model"].text(), table}}};
}

Description describe_run_settings() {
    Settings none;
    const RunSettings settings(none);
    return {
        "sim", "Settings of the run itself, as in --set sim.time_limit=1s", {{"Parameters", parameters({&settings})}}};
}

Description describe_testbench(const Testbench& testbench) {
    const Scenario& scenario = testbench.scenario();
    Table components({"name", "model", ""});
    for (const Platform::Part& part : testbench.platform().parts()) components.add({part.path, part.model, part.note});
    return {scenario.name,
            scenario.title + ". " + scenario.description,
            {{"Variables, for --set", variables(testbench)},
             {"Metrics", metrics(testbench.metrics())},
             {"Components, whose parameters 'twinbed describe MODEL' shows", components}}};
}

}  // namespace twinbed
