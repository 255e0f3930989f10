#include "tb/workloads/fio/layout.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>

#include <fmt/core.h>

#include "models/core/error.h"
#include "tb/os/text_file.h"
#include "tb/workloads/fio/job_options.h"
#include "tb/workloads/fio/values.h"

namespace twinbed::fio {
namespace {

/// Returns whether the mode is a random one.
bool read_mode(const JobOptions& options, Layout& layout) {
    using Mix = Layout::Mix;
    static const std::map<std::string, Mix> modes{
        {"read", Mix::read},     {"write", Mix::write},          {"trim", Mix::trim},
        {"rw", Mix::read_write}, {"readwrite", Mix::read_write}, {"trimwrite", Mix::trim_write}};
    const std::vector<std::string> parts = split_at(options.text("rw", "read"), ":");
    const bool random = parts[0].starts_with("rand");
    const auto mode = modes.find(parts[0].substr(random ? 4 : 0));
    if (mode == modes.end() || parts.size() > 2) {
        options.refuse(
            "rw",
            fmt::format("unknown mode {}; choose from: read, write, trim, rw, trimwrite, each also with rand in front",
                        excerpt(options.text("rw"))));
    }
    layout.mix = mode->second;
    if (parts.size() == 2 && random) layout.run_length = options.amount("rw", parts[1], 1, largest_number);
    if (parts.size() == 2 && !random) layout.gap = options.amount("rw", parts[1], -largest_number, largest_number);

    const std::int64_t reads = options.number("rwmixread", 50, 0, 100);
    const std::int64_t writes = options.number("rwmixwrite", 50, 0, 100);
    layout.read_share = (options.overrides("rwmixwrite", "rwmixread") ? 100 - writes : reads) / 100.0;
    return random;
}

/// Percentages that must add up to 100. Those that are left blank share the rest.
std::vector<double> read_percentages(const JobOptions& options, const std::string& name,
                                     const std::vector<std::string>& texts) {
    std::vector<double> values;
    double sum = 0;
    for (const std::string& text : texts) {
        values.push_back(text.empty() ? -1 : options.amount(name, text, 0, 100));
        sum += std::max(values.back(), 0.0);
    }
    const auto blanks = std::ranges::count(values, -1);
    if (sum > 100 || (sum < 100 && blanks == 0))
        options.refuse(name, fmt::format("the percentages add up to {}; make that 100", sum));
    for (double& value : values) {
        if (value < 0) value = (100 - sum) / blanks;
    }
    return values;
}

/// The two columns of "a/b:a/b".
std::array<std::vector<std::string>, 2> read_pairs(const JobOptions& options, const std::string& name,
                                                   std::string_view text) {
    std::array<std::vector<std::string>, 2> columns;
    for (const std::string& pair : split_at(text, ":")) {
        const std::vector<std::string> halves = split_at(pair, "/");
        if (halves.size() > 2 || pair.empty())
            options.refuse(name, "cannot read " + excerpt(text) + "; write pairs as in a/b:c/d");
        columns[0].push_back(halves[0]);
        columns[1].push_back(halves.size() == 2 ? halves[1] : "");
    }
    if (columns[0].size() > 256) options.refuse(name, "it has more than 256 entries; use fewer");
    return columns;
}

void read_split(const JobOptions& options, const std::string& text, Blocks& blocks) {
    const auto [sizes, shares] = read_pairs(options, "bssplit", text);
    const std::vector<double> percentages = read_percentages(options, "bssplit", shares);
    blocks.least = largest_block;
    blocks.most = 0;
    double sum = 0;
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        const std::int64_t size = options.amount("bssplit", sizes[index], 1, largest_block);
        sum += percentages[index];
        blocks.split.push_back({sum / 100, size});
        blocks.least = std::min(blocks.least, size);
        blocks.most = std::max(blocks.most, size);
    }
}

Blocks read_blocks(const JobOptions& options, int kind, bool random) {
    const auto part = [&](const std::string& name) { return options.per_kind(name)[kind]; };
    Blocks blocks;
    if (!part("bs").empty()) blocks.least = blocks.most = options.amount("bs", part("bs"), 1, largest_block);
    if (!part("bssplit").empty()) {
        read_split(options, part("bssplit"), blocks);
    } else if (!part("bsrange").empty()) {
        const std::vector<std::string> ends = split_at(part("bsrange"), "-:");
        if (ends.size() != 2) options.refuse("bsrange", "this is not a range; write one such as 4k-64k");
        const std::int64_t first = options.amount("bsrange", ends[0], 1, largest_block);
        const std::int64_t second = options.amount("bsrange", ends[1], 1, largest_block);
        blocks.least = std::min(first, second);
        blocks.most = std::max(first, second);
    }
    blocks.alignment = part("ba").empty() ? blocks.least : options.amount("ba", part("ba"), 1, largest_number);
    const std::string percent = part("percentage_random");
    const double randomness = percent.empty() ? 1 : options.amount("percentage_random", percent, 0, 100) / 100.0;
    blocks.randomness = random ? randomness : 0;
    return blocks;
}

std::vector<Share> read_zones(const JobOptions& options, const std::string& name, std::string_view text) {
    const auto [first, second] = read_pairs(options, name, text);
    const std::vector<double> accesses = read_percentages(options, name, first);
    const std::vector<double> sizes = read_percentages(options, name, second);
    std::vector<Share> zones;
    double accessed = 0;
    double end = 0;
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        accessed += accesses[index];
        end += sizes[index];
        zones.push_back({accessed / 100, std::llround(end)});
    }
    return zones;
}

Spread read_spread(const JobOptions& options) {
    const std::string name = "random_distribution";
    const std::string text = options.text(name, "random");
    if (text == "random") return {options.flag("norandommap") ? Spread::Kind::uniform : Spread::Kind::once_each};
    if (text.starts_with("zoned:") && text.find(',') == std::string::npos) {
        return {Spread::Kind::zoned, 0, read_zones(options, name, text.substr(6))};
    }
    const std::vector<std::string> parts = split_at(text, ":");
    const bool zipf = parts[0] == "zipf";
    if (parts.size() != 2 || !(zipf || parts[0] == "pareto")) {
        options.refuse(name,
                       excerpt(text) + " is not modelled; use random, zipf:theta, pareto:h or one list of zoned:a/b");
    }
    const double shape =
        located_at(options.where(name), [&] { return parse_decimal(parts[1], 0.001, zipf ? 100 : 0.999); });
    if (shape == 1) options.refuse(name, "zipf's theta cannot be 1; use 0.99 or 1.01");
    return {zipf ? Spread::Kind::zipf : Spread::Kind::pareto, shape};
}

void read_ending(const JobOptions& options, Layout& layout) {
    layout.loops = std::max<std::int64_t>(options.number("loops", 1), 1);
    layout.endless = options.flag("time_based") && options.span("runtime", 1_s) > Time{};
    if (options.flag("time_based") && !layout.endless)
        options.note("time_based", "time_based is ignored: there is no runtime.");
    layout.ios_per_loop = options.number("number_ios", 0);
    if (layout.endless && layout.ios_per_loop > 0)
        options.refuse("number_ios", "it contradicts time_based; remove one of them");
}

void read_syncs(const JobOptions& options, Layout& layout) {
    const std::int64_t full = options.number("fsync", 0);
    const std::int64_t data = options.number("fdatasync", 0);
    if (full > 0 && data > 0) options.refuse("fdatasync", "it is not modelled together with fsync; remove one of them");
    layout.sync_every = std::max(full, data);
    for (const std::string name : {"end_fsync", "fsync_on_close"}) {
        if (!options.flag(name) || !layout.uses(Io::Kind::write)) continue;
        layout.syncs_at_end = true;
    }
}

bool read_verification(const JobOptions& options, const Layout& layout) {
    const std::string method =
        options.choice("verify", options.has("verify_pattern") ? "pattern" : "0",
                       {"0", "md5", "crc64", "crc32", "crc32c", "crc32c-intel", "crc16", "crc7", "sha1", "sha256",
                        "sha512", "sha3-224", "sha3-256", "sha3-384", "sha3-512", "xxhash", "meta", "pattern", "null"});
    if (method == "0") return false;
    const std::string name = options.has("verify") ? "verify" : "verify_pattern";
    options.note(name, name + " costs no CPU time here, and checks only what the same job has written.");
    return options.flag("do_verify", true) && layout.uses(Io::Kind::write);
}

}  // namespace

bool Layout::uses(Io::Kind kind) const {
    switch (mix) {
        case Mix::read: return kind == Io::Kind::read;
        case Mix::write: return kind == Io::Kind::write;
        case Mix::trim: return kind == Io::Kind::trim;
        case Mix::read_write: return kind != Io::Kind::trim;
        case Mix::trim_write: return kind != Io::Kind::read;
    }
    return false;
}

Layout read_layout(const JobOptions& options) {
    Layout layout;
    const bool random = read_mode(options, layout);
    layout.spread = read_spread(options);
    layout.least_block = largest_block;
    bool realigned = false;
    for (int kind = 0; kind < 3; ++kind) {
        const Blocks& blocks = layout.blocks[kind] = read_blocks(options, kind, random);
        if (!layout.uses(static_cast<Io::Kind>(kind))) continue;
        layout.least_block = std::min(layout.least_block, blocks.least);
        layout.most_block = std::max(layout.most_block, blocks.most);
        realigned = realigned || blocks.alignment != blocks.least;
    }
    const bool varies = layout.least_block != layout.most_block;
    if (layout.mix == Layout::Mix::trim_write && varies)
        options.refuse("rw", "trimwrite is modelled with one block size; give a single bs");
    if (layout.spread.kind == Spread::Kind::once_each && (realigned || varies)) {
        layout.spread.kind = Spread::Kind::uniform;
        if (random && !realigned)
            options.note("rw", "With several block sizes, random I/Os may overlap as with norandommap.");
    }
    const std::string service =
        options.choice("file_service_type", "roundrobin", {"roundrobin", "sequential", "random"});
    if (service != "roundrobin")
        layout.service = service == "random" ? Layout::Service::random : Layout::Service::sequential;
    read_ending(options, layout);
    read_syncs(options, layout);
    layout.verifies = read_verification(options, layout);
    layout.repeats = options.flag("randrepeat", true);
    return layout;
}

}  // namespace twinbed::fio
