#include "tb/explore/sweep/plan.h"

#include <fstream>
#include <set>

#include <fmt/core.h>

#include "models/core/random.h"
#include "models/core/text.h"
#include "platforms/library.h"
#include "tb/explore/values.h"

namespace twinbed::explore {
namespace {

constexpr std::int64_t most_runs = 1'000'000;
constexpr const char* seed_key = "sim.seed";

bool is_plain_file(const std::filesystem::path& path) {
    std::error_code missing;
    return std::filesystem::is_regular_file(path, missing);
}

/// A file that a scenario names is relative to that, but `--set` takes it relative to the working directory.
std::string as_setting(const Node& written, const std::string& text) {
    const std::filesystem::path beside = Node(Node::Kind::text, written.where, text).path();
    return written.where.line > 0 && is_plain_file(beside) ? beside.string() : text;
}

/// What a key is given, before its ranges are written out.
class Choices {
public:
    Choices(const Node& written, const Outline* outline) : written_(written) {
        const Outline::Setting* setting = outline ? outline->setting(written.key) : nullptr;
        const bool fractional = setting && setting->unit && !setting->whole;
        located_at(written.where, [&] {
            for (const Item& item : items()) {
                if (item.text.empty() && !item.literal)
                    throw InputError("a value is missing; write A,B,C or FROM..TO:STEP, and \"\" for no text");
                const std::optional<Range> range = item.literal ? std::nullopt : Range::parse(item.text, fractional);
                parts_.push_back({range ? "" : as_setting(written, item.text), range});
            }
            if (parts_.empty()) throw InputError("list at least one value");
        });
    }

    const Range* only_range() const { return parts_.size() == 1 && parts_[0].range ? &*parts_[0].range : nullptr; }
    bool is_open() const { return only_range() && only_range()->is_open(); }

    double count() const {
        double sum = 0;
        for (const Part& part : parts_)
            sum += part.range ? located_at(written_.where, [&] { return part.range->count(); }) : 1;
        return sum;
    }

    Words values() const {
        if (count() > most_runs)
            written_.refuse(fmt::format("these are {} values, and the most is {}; take larger steps",
                                        format_quantity(count(), Unit::count), group_digits(most_runs)));
        Words all;
        for (const Part& part : parts_) {
            const Words more = part.range ? part.range->values() : Words{part.text};
            all.insert(all.end(), more.begin(), more.end());
        }
        return all;
    }

private:
    struct Part {
        std::string text;
        std::optional<Range> range;
    };

    std::vector<Item> items() const {
        if (written_.kind() != Node::Kind::list) return split_items(written_.text());
        std::vector<Item> all;
        for (const Node& item : written_.list()) all.push_back({item.text(), true});
        return all;
    }

    const Node& written_;
    std::vector<Part> parts_;
};

std::size_t read_count(const Node& request, const char* key, std::size_t usual) {
    const Node* written = request.find(key);
    if (!written) return usual;
    const std::uint64_t count = located_at(written->where, [&] { return parse_unsigned(written->text()); });
    if (count == 0) written->refuse("write a number from 1");
    return count;
}

Words read_texts(const Node& written) {
    if (written.kind() == Node::Kind::text) return {written.text()};
    Words texts;
    for (const Node& item : written.list()) texts.push_back(item.text());
    return texts;
}

void refuse_absurd(double points, const Plan& plan) {
    const double tries = plan.search ? std::ceil(std::log2(plan.search->values.size())) + 2 : 1;
    const double runs = points * tries * static_cast<double>(plan.repeat);
    if (runs <= most_runs) return;
    const auto count = [](double number) {
        return number < 1e18 ? group_digits(std::llround(number)) : fmt::format("{:.3g}", number);
    };
    throw InputError(fmt::format(
        "this sweep has {} points{}, and the most is {} runs; take larger steps, or try some of "
        "the points with --samples 1000",
        count(points), runs > points ? fmt::format(" and {} runs", count(runs)) : "", group_digits(most_runs)));
}

/// No point is drawn twice, so a small space gives fewer than `samples`.
void draw_samples(Plan& plan, const std::vector<Choices>& choices, std::size_t samples) {
    constexpr int sample_digits = 6;
    constexpr std::size_t most_misses = 10'000;
    std::vector<Words> listed;
    std::vector<Random> streams;
    for (std::size_t axis = 0; axis < choices.size(); ++axis) {
        listed.push_back(choices[axis].is_open() ? Words{} : choices[axis].values());
        streams.emplace_back(plan.seed, "sample " + plan.axes[axis].key);
    }
    std::set<std::string> seen;
    for (std::size_t misses = 0; seen.size() < samples && misses < most_misses; ++misses) {
        Words point;
        for (std::size_t axis = 0; axis < choices.size(); ++axis) {
            point.push_back(listed[axis].empty()
                                ? choices[axis].only_range()->at(streams[axis].uniform(), sample_digits)
                                : listed[axis][streams[axis].below(std::ssize(listed[axis]))]);
        }
        if (!seen.insert(join(point, "\n")).second) continue;
        misses = 0;
        for (std::size_t axis = 0; axis < point.size(); ++axis) plan.axes[axis].values.push_back(point[axis]);
    }
}

void add_axes(Plan& plan, const Node& request, const Outline* outline) {
    std::vector<Choices> choices;
    for (const Node& written : request["vary"].map()) {
        choices.emplace_back(written, outline);
        plan.axes.push_back({written.key, {}});
    }
    const std::size_t samples = read_count(request, "samples", 0);
    plan.sampled = samples > 0;
    if (plan.sampled && choices.empty()) request["samples"].refuse("there is nothing to draw from; add --vary");
    double points = plan.sampled ? static_cast<double>(samples) : 1;
    for (const Choices& one : choices) points *= plan.sampled ? 1 : one.count();
    refuse_absurd(points, plan);
    if (plan.sampled) return draw_samples(plan, choices, samples);
    for (std::size_t axis = 0; axis < choices.size(); ++axis) plan.axes[axis].values = choices[axis].values();
}

void add_search(Plan& plan, const Node& request, const Outline* outline) {
    const std::vector<Node>& searched = request["search"].map();
    if (searched.size() > 1) searched[1].refuse("only one key can be searched; give the others to --vary");
    if (searched.empty()) {
        if (const Node* condition = request.find("while")) condition->refuse("add --search KEY=FROM..TO to this");
        return;
    }
    const Node& written = searched.front();
    if (request["vary"].find(written.key)) written.refuse("this key is also varied; remove one of the two");
    const Choices choices(written, outline);
    Words steps = choices.is_open() ? Words{} : choices.values();
    if (choices.only_range()) steps = choices.only_range()->steps_to_search();
    if (steps.size() < 2) written.refuse("a search needs two ends; write FROM..TO");
    plan.search = {written.key, std::move(steps)};
    plan.condition = read_texts(request[request.find("while") ? "while" : "require"]);
}

/// A suffix is taken for a unit only if a number is wanted: fio's 1m is no metre.
std::optional<Unit> unit_of_axis(const Axis& axis, const Outline& outline) {
    const Outline::Setting* setting = outline.setting(axis.key);
    const std::optional<Unit> wanted = setting ? setting->unit : std::nullopt;
    for (const std::string& value : axis.values) {
        const std::optional<Measure> measure = measure_in(value);
        if (!measure || (measure->unit && measure->unit != wanted) || std::abs(measure->value) > 0x1p53)
            return std::nullopt;
    }
    return wanted.value_or(Unit::ratio);
}

void add_settings(Plan& plan, const SweepOptions& options, const Node& request) {
    for (const Node& entry : request["set"].map()) {
        if (std::ranges::count(options.overrides, entry.key, &Override::key) == 0)
            plan.set.push_back({entry.key, as_setting(entry, entry.text())});
    }
    plan.set.insert(plan.set.end(), options.overrides.begin(), options.overrides.end());
    for (const Override& setting : plan.set) {
        for (const char* group : {"vary", "search"}) {
            if (const Node* twice = request[group].find(setting.key))
                twice->refuse("this key is also set; remove one of the two");
        }
        if (setting.key == seed_key) plan.seed = located_at({"--seed"}, [&] { return parse_unsigned(setting.text); });
    }
}

/// A later setting wins, so the rows would be labelled with values that no run had.
void refuse_overridden_keys(const Plan& plan) {
    const std::vector<const Axis*> keys = plan.keys();
    for (auto earlier = keys.begin(); earlier != keys.end(); ++earlier) {
        for (auto later = earlier + 1; later != keys.end(); ++later) {
            if (glob_matches((*later)->key, (*earlier)->key))
                throw InputError(fmt::format("'{}' also sets '{}', and would override it; give it first, or remove one",
                                             (*later)->key, (*earlier)->key));
        }
    }
}

}  // namespace

std::size_t Plan::points() const {
    if (sampled) return axes.front().values.size();
    std::size_t product = 1;
    for (const Axis& axis : axes) product *= axis.values.size();
    return product;
}

std::vector<const Axis*> Plan::keys() const {
    std::vector<const Axis*> all;
    for (const Axis& axis : axes) all.push_back(&axis);
    if (search) all.push_back(&*search);
    return all;
}

Words Plan::values(std::size_t point, std::size_t step) const {
    Words chosen(axes.size());
    for (std::size_t axis = axes.size(); axis-- > 0;) {
        const Words& all = axes[axis].values;
        chosen[axis] = all[point % all.size()];
        if (!sampled) point /= all.size();
    }
    if (search) chosen.push_back(search->values[step]);
    return chosen;
}

Words Plan::arguments(const Words& values, std::size_t repeat) const {
    std::vector<Override> settings = set;
    for (std::size_t key = 0; const Axis* axis : keys()) settings.push_back({axis->key, values[key++]});
    if (this->repeat > 1) {
        std::erase_if(settings, [](const Override& setting) { return setting.key == seed_key; });
        settings.push_back({seed_key, std::to_string(seed + repeat)});
    }
    Words words = run_arguments(scenario, settings);
    if (exact) words.emplace_back("--exact");
    return words;
}

Node read_request(const SweepOptions& options) {
    Node request = load_document(FileKind::scenario, argument(options.scenario))["sweep"];
    if (options.request.find("vary") || options.request.find("search")) return options.request;
    request.allow({"title", "description", "set", "vary", "samples", "repeat", "search", "while", "minimize",
                   "maximize", "require", "columns", "plot"});
    Node varied = request["vary"];
    for (const Override& pinned : options.overrides) varied.erase(pinned.key);
    request.put("vary", varied);
    if (options.request.find("minimize") || options.request.find("maximize")) {
        request.erase("minimize");
        request.erase("maximize");
    }
    for (const Node& option : options.request.map()) request.put(option.key, option);
    return request;
}

Plan make_plan(const SweepOptions& options, const Node& request, const Outline* outline) {
    Plan plan;
    plan.scenario = options.scenario;
    plan.directory = std::filesystem::current_path();
    plan.exact = options.exact;
    plan.repeat = read_count(request, "repeat", 1);
    if (plan.repeat > 1 && request["vary"].find(seed_key)) request["repeat"].refuse("the seed is varied already");
    add_settings(plan, options, request);
    add_search(plan, request, outline);
    add_axes(plan, request, outline);
    refuse_overridden_keys(plan);
    read_question(request, plan.question);
    if (plan.keys().empty() && plan.repeat == 1)
        throw InputError("there is nothing to vary; add --vary KEY=A,B,C or --vary KEY=FROM..TO:STEP");
    if (!outline) return plan;

    plan.title = request.find("title") ? request["title"].text() : outline->title;
    if (request.find("description")) plan.description = trim(request["description"].text());
    if (plan.repeat > 1) plan.seed = parse_unsigned(outline->setting(seed_key)->value);
    for (Axis& axis : plan.axes) axis.unit = unit_of_axis(axis, *outline);
    if (plan.search) plan.search->unit = unit_of_axis(*plan.search, *outline);
    plan.fingerprint = outline->fingerprint();
    for (const std::string& file : inputs_of(plan, *outline)) {
        if (is_plain_file(file)) plan.inputs[file] = digest(std::ifstream(file, std::ios::binary));
    }
    return plan;
}

void read_question(const Node& request, Question& question) {
    if (request.find("minimize") || request.find("maximize")) {
        question.minimize = read_texts(request["minimize"]);
        question.maximize = read_texts(request["maximize"]);
    }
    if (request.find("require")) question.require = read_texts(request["require"]);
    if (request.find("columns")) question.columns = read_texts(request["columns"]);
    request["plot"].allow({"x", "y", "lines"});
    for (const Node& entry : request["plot"].map())
        question.plot[entry.key] = entry.key == "y" ? Json(read_texts(entry)) : Json(entry.text());
}

Outline outline_of(const Plan& plan) {
    constexpr std::size_t most_tried = 16;
    const std::size_t steps = plan.search ? plan.search->values.size() : 1;
    const std::size_t all = plan.points() * steps;
    Random random(1, "outline");
    std::string complaint;
    for (std::size_t attempt = 0; attempt < std::min(all, most_tried); ++attempt) {
        const std::size_t index = attempt == 0 || all <= most_tried ? attempt : random.next() % all;
        try {
            return Outline(plan.arguments(plan.values(index / steps, index % steps), 0));
        } catch (const InputError& error) {
            if (attempt == 0) complaint = error.what();
        }
    }
    for (const Axis& axis : plan.axes)
        complaint = replace_all(complaint, "--set " + axis.key + "=", "--vary " + axis.key + "=");
    if (complaint.starts_with("--vary seed="))
        complaint = "to vary the seed, write --vary sim.seed=1..10, or --repeat 10";
    throw InputError(complaint);
}

Words inputs_of(const Plan& plan, const Outline& outline) {
    std::set<std::string> files(outline.files.begin(), outline.files.end());
    for (const Axis* axis : plan.keys()) {
        if (axis->unit || axis->key.ends_with("token_file")) continue;
        std::ranges::copy_if(axis->values, std::inserter(files, files.end()), is_plain_file);
    }
    return {files.begin(), files.end()};
}

}  // namespace twinbed::explore
