#include "tb/explore/sweep/files.h"

#include <fmt/core.h>

#include "tb/explore/sweep/plan_file.h"
#include "tb/output/csv.h"
#include "tb/output/html.h"

namespace twinbed::explore {
namespace {

/// One table, as a CSV file and as an array of objects in a JSON file.
class RowWriter {
public:
    RowWriter(const std::filesystem::path& path, OutputFile& json, const std::vector<Column>& columns)
        : csv_(path), json_(json) {
        Json titles = Json::array();
        for (const Column& column : columns) {
            titles.push_back(column.name);
            keys_.push_back(dump(column.name) + ":");
        }
        write_csv_row(titles);
    }

    void add(const Json& row) {
        write_csv_row(row);
        std::string object = std::exchange(separator_, ",\n");
        for (std::size_t cell = 0; cell < row.size(); ++cell)
            object += (cell == 0 ? "{" : ",") + keys_[cell] + dump(row[cell]);
        json_.write(object + "}");
    }

    OutputFile& file() { return csv_; }

private:
    void write_csv_row(const Json& row) {
        std::string line;
        for (const Json& cell : row)
            line += (cell.is_string() ? csv_text(cell) : cell.is_null() ? "" : dump(cell)) + ",";
        line.back() = '\n';
        csv_.write(line);
    }

    OutputFile csv_;
    OutputFile& json_;
    Words keys_;
    const char* separator_ = "\n";
};

/// Gives each distinct value a number, so that the report holds it once.
class Pool {
public:
    std::size_t number_of(const Json& value) {
        const auto [entry, is_new] = numbers_.emplace(dump(value), values.size());
        if (is_new) values.push_back(value);
        return entry->second;
    }

    Json values = Json::array();

private:
    std::map<std::string, std::size_t> numbers_;
};

/// What the report shows of a point besides its cells.
class Details {
public:
    Json of(const Point& point) {
        const Json& details = point.trial.shown.details;
        if (details.empty()) return nullptr;
        Json json{{"platform", pool_.number_of(details.at("platform"))},
                  {"resources", Json::array()},
                  {"published", Json::array()}};
        for (const Json& load : details.at("resources"))
            json["resources"].push_back({pool_.number_of({load.at(0), load.at(1)}), load.at(2)});
        for (const Json& figure : details.at("published"))
            json["published"].push_back({figure.at(0), figure.at(1), pool_.number_of(figure.at(2))});
        for (Json finding : details.at("findings")) {
            finding.update({{"point", point.index + 1}, {"points", 0}});
            Json& first = findings_.emplace(dump({finding["code"], finding["where"]}), finding).first->second;
            first["points"] = first["points"].get<std::size_t>() + 1;
        }
        return json;
    }

    Json shared() const {
        Json json{{"pool", pool_.values}, {"findings", Json::array()}};
        for (const auto& entry : findings_) json["findings"].push_back(entry.second);
        return json;
    }

private:
    Pool pool_;
    std::map<std::string, Json> findings_;
};

Json columns_json(const std::vector<Column>& columns) {
    constexpr std::array roles{"point",  "key",    "seed",     "status", "limit", "fails_at",
                               "metric", "margin", "feasible", "pareto", "text"};
    Json json = Json::array();
    for (const Column& column : columns) {
        json.push_back({{"name", column.name},
                        {"role", roles.at(static_cast<std::size_t>(column.role))},
                        {"unit", column.unit ? Json(symbol(*column.unit)) : Json()}});
        if (!column.doc.empty()) json.back()["doc"] = column.doc;
    }
    return json;
}

/// All but the rows.
Json head_json(const SweepTable& table) {
    const Plan& plan = table.plan();
    const char* status = table.statuses.contains("pending") ? "interrupted" : table.passed() ? "passed" : "failed";
    Json head{{"format", stored_format},
              {"scenario", plan.scenario},
              {"title", plan.title},
              {"description", plan.description},
              {"status", status},
              {"points", plan.points()},
              {"statuses", table.statuses},
              {"settings", table.settings},
              {"repeat", plan.repeat},
              {"sampled", plan.sampled},
              {"search", plan.search ? Json(plan.search->key) : Json()},
              {"while", plan.condition}};
    head.update(question_json(plan.question));
    head["columns"] = columns_json(table.columns());
    if (table.has_runs()) head["run_columns"] = columns_json(table.run_columns());
    return head;
}

/// An object's text without its closing brace, so that more keys can follow.
std::string left_open(const Json& object) {
    std::string text = dump(object);
    text.back() = ',';
    return text;
}

}  // namespace

Words write_sweep_files(const SweepTable& table, const std::filesystem::path& folder) {
    constexpr std::size_t most_in_report = 20'000;
    const Plan& plan = table.plan();
    Json head = head_json(table);
    OutputFile json(folder / table_file_name);
    json.write(left_open(head) + "\n\"rows\":[");
    RowWriter rows(folder / "sweep.csv", json, table.columns());

    Report report(folder, "sweep", plan.title);
    head.update({{"headline", table.headline()}, {"directory", plan.inputs.empty() ? "" : plan.directory.string()}});
    report.write(left_open(head) + "\"rows\":[");
    Details details;
    const std::size_t stride = (plan.points() - 1) / most_in_report + 1;
    for (std::size_t index = 0; index < plan.points(); ++index) {
        const Point point = table.points().at(index);
        Json row = table.row(point);
        rows.add(row);
        row.push_back(details.of(point));
        if (index % stride == 0 || table.is_on_front(point)) report.write((index == 0 ? "" : ",\n") + dump(row));
    }
    report.write("],\"shared\":" + dump(details.shared()) + ",\"runs\":[");

    Words files{"sweep.csv", Report::file_name, table_file_name};
    std::optional<RowWriter> runs;
    if (table.has_runs()) {
        json.write("],\n\"runs\":[");
        runs.emplace(folder / files.emplace_back("runs.csv"), json, table.run_columns());
        std::size_t count = 0;
        table.for_each_run([&](const Json& row) {
            runs->add(row);
            if (plan.search && count < most_in_report) report.write((count++ == 0 ? "" : ",\n") + dump(row));
        });
        runs->file().finish();
    }
    json.write("]}\n");
    report.write("]}");
    // None replaces that of an earlier sitting until all are whole.
    rows.file().finish();
    json.finish();
    report.close();
    if (runs) runs->file().close();
    rows.file().close();
    json.close();
    return files;
}

}  // namespace twinbed::explore
