#include "tb/explore/sweep/plan_file.h"

#include "tb/output/files.h"

namespace twinbed::explore {
namespace {

Json axis_json(const Axis& axis) {
    return {{"key", axis.key}, {"unit", axis.unit ? Json(symbol(*axis.unit)) : Json()}, {"values", axis.values}};
}

Axis read_axis(const Json& json) {
    Axis axis{json.at("key"), json.at("values")};
    if (!json.at("unit").is_null()) axis.unit = unit_with_symbol(json["unit"]);
    if (axis.values.empty()) throw std::length_error("a key has no values");
    return axis;
}

/// All that decides which runs there are, and their numbers in the journal.
Json runs_json(const Plan& plan) {
    Json json{{"scenario", plan.scenario}, {"set", Json::array()}, {"vary", Json::array()},
              {"sampled", plan.sampled},   {"search", nullptr},    {"while", plan.condition},
              {"repeat", plan.repeat},     {"seed", plan.seed},    {"exact", plan.exact}};
    for (const Override& setting : plan.set) json["set"].push_back({{"key", setting.key}, {"value", setting.text}});
    for (const Axis& axis : plan.axes) json["vary"].push_back(axis_json(axis));
    if (plan.search) json["search"] = axis_json(*plan.search);
    return json;
}

void read_runs(const Json& json, Plan& plan) {
    plan.scenario = json.at("scenario");
    for (const Json& setting : json.at("set")) plan.set.push_back({setting.at("key"), setting.at("value")});
    for (const Json& axis : json.at("vary")) plan.axes.push_back(read_axis(axis));
    plan.sampled = json.at("sampled").get<bool>() && !plan.axes.empty();
    if (!json.at("search").is_null()) plan.search = read_axis(json["search"]);
    plan.condition = json.at("while");
    plan.repeat = std::max<std::size_t>(json.at("repeat").get<std::size_t>(), 1);
    plan.seed = json.at("seed");
    plan.exact = json.at("exact");
}

}  // namespace

void write_plan(const Plan& plan, const std::filesystem::path& folder) {
    const Json json{{"format", stored_format},
                    {"title", plan.title},
                    {"description", plan.description},
                    {"directory", plan.directory.string()},
                    {"question", question_json(plan.question)},
                    {"kept", plan.kept},
                    {"timeout", plan.timeout},
                    {"memory", plan.memory},
                    {"inputs", plan.inputs},
                    {"fingerprint", plan.fingerprint},
                    {"runs", runs_json(plan)}};
    write_file(folder / plan_file_name, dump(keeping_bytes(json), 1) + "\n");
}

Plan read_plan(const std::filesystem::path& folder) {
    const Json json = with_kept_bytes(read_stored(folder / plan_file_name));
    try {
        Plan plan;
        plan.title = json.at("title");
        plan.description = json.at("description");
        plan.directory = json.at("directory").get<std::string>();
        const Json& asked = json.at("question");
        plan.question = {asked.at("minimize"), asked.at("maximize"), asked.at("require"), asked.at("columns"),
                         asked.at("plot")};
        plan.kept = json.at("kept");
        plan.timeout = json.at("timeout");
        plan.memory = json.at("memory");
        plan.inputs = json.at("inputs");
        plan.fingerprint = json.at("fingerprint");
        read_runs(json.at("runs"), plan);
        return plan;
    } catch (const std::exception&) {
        throw InputError({(folder / plan_file_name).string()},
                         "this file is damaged; copy it again, or start the sweep anew with --overwrite");
    }
}

bool have_same_runs(const Plan& a, const Plan& b) { return runs_json(a) == runs_json(b); }

Json question_json(const Question& question) {
    return {{"minimize", question.minimize},
            {"maximize", question.maximize},
            {"require", question.require},
            {"columns", question.columns},
            {"plot", question.plot}};
}

}  // namespace twinbed::explore
