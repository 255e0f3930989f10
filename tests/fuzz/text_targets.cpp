#include <cmath>

#include "models/core/quantity.h"
#include "models/ethernet/headers.h"
#include "models/nic/rss.h"
#include "platforms/library.h"
#include "tb/explore/measured/measurements.h"
#include "tb/explore/values.h"
#include "tb/scenario/expectation.h"
#include "tb/scenario/scenario.h"
#include "tb/workloads/fio/job.h"
#include "tests/fuzz/targets.h"

namespace twinbed::fuzz {
namespace {

void check_quantity(const std::string& text, Unit unit) {
    const double value = parse_quantity(text, unit);
    require(std::isfinite(value), "a quantity is finite");
    format_quantity(value, unit);
    require(parse_measure(format_exactly(value, unit)).value == value, "a quantity reads back as it was written");
}

Operand look_up_example(const std::string& name) {
    if (name.size() > 20) throw InputError("there is no such metric");
    const auto value = [name] { return name[0] == 'x' ? std::nullopt : std::optional<double>(name.size()); };
    return {value, static_cast<Unit>(name.size() % 10)};
}

void check_range(const std::string& text, bool fractional) {
    constexpr double most_values = 50;
    const std::optional<explore::Range> range = explore::Range::parse(text, fractional);
    if (!range) return;
    range->at(0.3, 4);
    const double count = range->count();
    require(count >= 1, "a range counts at least one value");
    if (count <= most_values) require(!range->values().empty(), "a range has values");
}

/// A form feed begins the next of the files main, a and b, so that they can name each other.
bool save_files(std::string_view input) {
    if (input.find("../") != std::string_view::npos) return false;
    for (const char* name : {"main", "a", "b"}) {
        const std::string_view part = input.substr(0, input.find('\f'));
        save(name, part);
        input.remove_prefix(std::min(part.size() + 1, input.size()));
    }
    return true;
}

void check_fio_job() {
    constexpr std::int64_t drive_size = 1LL << 40;
    const fio::Plan plan = fio::read_plan({.file = "main"}, {drive_size, 8, 1LL << 36});
    for (const fio::Job* job : {&plan.jobs.front(), &plan.jobs.back()}) {
        fio::Pattern pattern(*job);
        for (int count = 0; count < 100; ++count) {
            const std::optional<fio::Io> io = pattern.next();
            if (!io) break;
            require(io->offset >= 0 && io->length <= job->largest_io &&
                        io->offset + io->length <= job->files.at(io->file).size,
                    "an I/O lies inside its file");
        }
    }
}

void check_measurements() {
    static const std::vector<explore::Known> known{{"size", true, Unit::size, true},
                                                   {"op", true, {}},
                                                   {"link.length", true, Unit::length},
                                                   {"sim.seed", true, Unit::count, true},
                                                   {"dma.bandwidth", false, Unit::bit_rate},
                                                   {"copy.bandwidth", false, Unit::byte_rate},
                                                   {"dma.latency", false, Unit::time},
                                                   {"rtt.cycles.min", false, Unit::cycles},
                                                   {"iops", false, Unit::rate},
                                                   {"packets.received", false, Unit::count}};
    for (const auto& row : explore::read_measurements("main", known, {}).rows) {
        for (const explore::Figure& figure : row.figures) require(std::isfinite(figure.value), "a figure is finite");
    }
}

}  // namespace

void quantities(std::string_view input) {
    const std::string text(input);
    unless_refused([&] { check_quantity(text, parse_measure(text).unit.value_or(Unit::ratio)); });
    unless_refused([&] { check_quantity(text, static_cast<Unit>(text.size() % 10)); });
    unless_refused([&] { parse_unsigned(text); });
    unless_refused([&] { nic::Toeplitz::parse_key(text); });
    ethernet::parse_ip(text);
    ethernet::parse_mac(text);
    unless_refused([&] {
        const Expectation expectation(text, look_up_example);
        expectation.holds();
        expectation.evaluated();
    });
    if (text.find("..") == std::string::npos) return;
    for (const explore::Item& item : explore::split_items(text)) check_range(item.text, text.size() % 2 == 0);
}

void scenarios(std::string_view input) {
    if (!save_files(input)) return;
    const Node file = argument("main");
    switch (kind_of(file).value_or(FileKind::scenario)) {
        case FileKind::scenario: load_scenario(file.text(), {{"packets", "10"}}); break;
        case FileKind::platform: load_bare_platform(file); break;
        case FileKind::design: load_bare_design(file); break;
        case FileKind::preset: load_bare_preset(file); break;
    }
}

void tables(std::string_view input) {
    if (input.empty() || !save_files(input.substr(1))) return;
    input[0] == 'f' ? check_fio_job() : check_measurements();
}

}  // namespace twinbed::fuzz
