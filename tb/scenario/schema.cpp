#include "tb/scenario/schema.h"

#include <nlohmann/json.hpp>

#include "models/core/model.h"
#include "models/core/text.h"
#include "models/gpu/kernel.h"
#include "platforms/library.h"
#include "tb/os/whole_file.h"
#include "tb/scenario/describe.h"
#include "tb/scenario/testbench.h"

namespace twinbed {
namespace {

using Schema = nlohmann::ordered_json;

/// Editors offer the words, and take any other text too.
Schema offering(const std::vector<std::string>& words) {
    return Schema::array({{{"enum", words}}, {{"$ref", "#/definitions/value"}}});
}

Schema parameter_schema(const Parameter& parameter) {
    const std::string allowed = parameter.allowed_text();
    Schema schema{{"description", parameter.doc() + (allowed.empty() ? "" : " (" + allowed + ")")},
                  {"default", parameter.text()}};
    const bool is_flag = dynamic_cast<const Param<bool>*>(&parameter) != nullptr;
    const auto words = is_flag ? std::vector<std::string>{"on", "off"} : parameter.allowed().words;
    if (words.empty()) {
        schema["type"] = {"string", "number", "boolean", "null"};
    } else {
        schema["anyOf"] = offering(words);
    }
    return schema;
}

ShowParameter adding_to(Schema& properties) {
    return [&properties](const Parameter& parameter) { properties[parameter.name()] = parameter_schema(parameter); };
}

/// A key that holds a variable, a pattern or the path of an inner part is left to `twinbed check`.
Schema with_only(const Schema& properties) {
    return {{"properties", properties},
            {"patternProperties", {{"[$.*?]", Schema::object()}}},
            {"additionalProperties", false}};
}

void add_models(Schema& component) {
    Schema offered = Schema::array();
    for (const auto& [name, entry] : Models::entries()) {
        offered.push_back({{"const", name}, {"description", entry.doc}});
        Schema properties{{"model", true}, {"preset", true}, {"design", true}};
        show_model_parameters(name, adding_to(properties));
        const Schema is_this{{"required", Schema::array({"model"})}, {"properties", {{"model", {{"const", name}}}}}};
        component["allOf"].push_back({{"if", is_this}, {"then", with_only(properties)}});
    }
    offered.push_back({{"pattern", "[$]"}});
    component["properties"]["model"]["anyOf"] = offered;
}

void add_steps(Schema& steps) {
    for (const auto& [name, doc] : built_in_steps()) steps[name]["description"] = doc;
    for (const auto& [name, entry] : Workloads::entries()) {
        Schema properties = Schema::object();
        show_workload_parameters(name, adding_to(properties));
        if (properties.contains("kernel")) {
            for (const std::string& kernel : gpu::Kernels::names())
                show_kernel_parameters(kernel, adding_to(properties));
            properties["kernel"]["anyOf"] = offering(gpu::Kernels::names());
        }
        steps[name] = with_only(properties);
        steps[name]["description"] = entry.doc;
    }
}

}  // namespace

std::string json_schema() {
    Schema schema = Schema::parse(read_whole_file(data_folder() / "tb/scenario/schema.json").value_or(""));
    Schema& definitions = schema["definitions"];
    add_models(definitions["component"]);
    add_steps(definitions["step"]["properties"]);
    for (const char* cable : {"ethernet.link", "pcie.link"})
        show_model_parameters(cable, adding_to(definitions["link"]["properties"]));
    for (const FileKind kind : file_kinds)
        definitions[std::string(noun(kind)) + "_name"] = {{"anyOf", offering(shipped_names(kind))}};
    Settings none;
    const RunSettings run(none);
    for (const Parameter* parameter : run.declared<Parameter>())
        definitions["set"]["properties"][parameter->path()] = parameter_schema(*parameter);
    return schema.dump(1) + "\n";
}

}  // namespace twinbed
