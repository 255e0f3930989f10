#include "tb/workloads/matmul/protocol.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "models/core/text.h"
#include "models/ethernet/udp.h"

namespace twinbed::matmul {
namespace {

constexpr std::int64_t fields_size = 16;

bool is_big_endian(Dialect dialect, Kind kind) { return dialect == Dialect::v2 && kind == Kind::request; }

}  // namespace

std::int64_t Format::frame_size(std::int64_t floats) const {
    return ethernet::udp_frame_overhead + header_size() + floats * float_size;
}

void Format::write(std::span<std::uint8_t> payload, Kind kind, const Header& header) const {
    std::uint8_t* at = std::fill_n(payload.data(), header_size() - fields_size, 0);
    for (const std::uint32_t field : {header.matrix, header.chunk, header.total, header.floats}) {
        store_little<4>(at, is_big_endian(dialect, kind) ? swap_bytes<4>(field) : field);
        at += 4;
    }
}

Header Format::read(std::span<const std::uint8_t> payload, Kind kind) const {
    std::array<std::uint8_t, fields_size + 2> bytes{};
    std::copy_n(payload.data(), std::min(std::ssize(payload), header_size()), bytes.data());
    const auto field = [&](std::int64_t number) {
        const std::uint8_t* at = &bytes[header_size() - fields_size + 4 * number];
        return static_cast<std::uint32_t>(is_big_endian(dialect, kind) ? load_big<4>(at) : load_little<4>(at));
    };
    return {field(0), field(1), field(2), field(3)};
}

std::span<const std::uint8_t> Format::data(std::span<const std::uint8_t> payload, std::int64_t floats) const {
    if (std::ssize(payload) < header_size()) return {};
    const std::int64_t held = (std::ssize(payload) - header_size()) / float_size;
    return payload.subspan(header_size(), std::min(floats, held) * float_size);
}

const char* Format::fault_of_request(std::span<const std::uint8_t> payload) const {
    if (std::ssize(payload) < header_size()) return "was shorter than a header";
    const Header header = read(payload, Kind::request);
    if (header.matrix > matrix_b) return "had a matrix_id that is neither A's nor B's";
    if (header.total > chunks_of(largest_n)) return "had more total_chunks than the largest matrix";
    if (header.chunk >= header.total) return "had a chunk_id beyond its total_chunks";
    if (header.floats == 0 || header.floats > chunk_floats)
        return "had a chunk_size of 0, or above that of a full chunk";
    if (header.floats < chunk_floats && header.chunk + 1 < header.total) return "had a short chunk before the last";
    if (std::ssize(data(payload, header.floats)) < header.floats * float_size) return "held less than its chunk_size";
    return nullptr;
}

bool Format::is_of_other_dialect(std::span<const std::uint8_t> payload) const {
    return !Format{dialect == Dialect::v1 ? Dialect::v2 : Dialect::v1, chunk_floats}.fault_of_request(payload);
}

std::int64_t side_of(std::int64_t floats) { return static_cast<std::int64_t>(std::sqrt(static_cast<double>(floats))); }

std::string list_missing(const std::vector<bool>& arrived) {
    constexpr std::size_t most_listed = 40;
    std::vector<std::string> runs;
    auto from = std::find(arrived.begin(), arrived.end(), false);
    while (from != arrived.end() && runs.size() < most_listed) {
        const auto to = std::find(from, arrived.end(), true);
        const std::int64_t first = from - arrived.begin();
        runs.push_back(to - from == 1 ? std::to_string(first) : fmt::format("{}..{}", first, to - arrived.begin() - 1));
        from = std::find(to, arrived.end(), false);
    }
    const std::int64_t more = std::count(from, arrived.end(), false);
    if (runs.empty()) return {};
    const bool is_one = std::count(arrived.begin(), arrived.end(), false) == 1;
    return (is_one ? "chunk " : "chunks ") + join(runs, ", ") +
           (more > 0 ? fmt::format(" and {} more", group_digits(more)) : "");
}

std::string list_missing(const std::vector<bool>& of_a, const std::vector<bool>& of_b) {
    std::vector<std::string> parts;
    if (const std::string list = list_missing(of_a); !list.empty()) parts.push_back(list + " of A");
    if (const std::string list = list_missing(of_b); !list.empty()) parts.push_back(list + " of B");
    return join(parts, ", and ");
}

}  // namespace twinbed::matmul
