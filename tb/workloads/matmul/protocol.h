#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/core/param.h"

// The wire format of the matrix service. docs/reference/matrix-service.md has it as a table.

namespace twinbed::matmul {

enum class Dialect { v1, v2 };
enum class Kind { request, reply };
enum MatrixId : std::uint32_t { matrix_a, matrix_b, matrix_c };

inline constexpr int request_port = 2574;
inline constexpr std::uint16_t reply_source_port = 1234;
inline constexpr std::uint16_t reply_port = 5678;
inline constexpr std::int64_t largest_n = 16'384;
inline constexpr std::int64_t float_size = sizeof(float);

struct Header {
    std::uint32_t matrix = 0;
    std::uint32_t chunk = 0;
    std::uint32_t total = 0;   ///< chunks of this matrix
    std::uint32_t floats = 0;  ///< in this chunk
};

/// A dialect, and the length of a full chunk.
struct Format {
    Dialect dialect = Dialect::v2;
    std::int64_t chunk_floats = 0;

    /// Where the floats start in a UDP payload.
    std::int64_t header_size() const { return dialect == Dialect::v1 ? 16 : 18; }

    /// The size of the frame around this many floats.
    std::int64_t frame_size(std::int64_t floats) const;

    std::int64_t chunks_of(std::int64_t n) const { return divide_up(n * n, chunk_floats); }
    std::int64_t floats_in(std::int64_t chunk, std::int64_t n) const {
        return std::min(chunk_floats, n * n - chunk * chunk_floats);
    }

    void write(std::span<std::uint8_t> payload, Kind kind, const Header& header) const;

    /// Bytes that the payload lacks read as zeros.
    Header read(std::span<const std::uint8_t> payload, Kind kind) const;

    /// The floats that a payload really holds, at most `floats` of them.
    std::span<const std::uint8_t> data(std::span<const std::uint8_t> payload, std::int64_t floats) const;

    /// Completes "A request ..." with what is wrong. Null if nothing is.
    const char* fault_of_request(std::span<const std::uint8_t> payload) const;

    /// Whether a request that this format refuses would be right in the other dialect.
    bool is_of_other_dialect(std::span<const std::uint8_t> payload) const;
};

/// The settings that client and server have to agree on.
struct FormatSettings : Scope {
    FormatSettings(Scope* step, const std::string& side)
        : Scope(step), dialect(this, "dialect", "v2", "The " + side + "'s wire format", one_of({"v2", "v1"})) {}

    Param<std::string> dialect;
    Param<int> chunk{this, "chunk", 360, "Floats in a full chunk", between(64, 2000), Origin::source};

    Format format() const { return {*dialect == "v1" ? Dialect::v1 : Dialect::v2, *chunk}; }
};

/// The server's guess of N, which is not sent.
std::int64_t side_of(std::int64_t floats);

/// Those that have not come, such as "chunks 3, 17..20". Empty if all have.
std::string list_missing(const std::vector<bool>& arrived);

/// The same for both matrices of a request, such as "chunks 3, 17..20 of A, and chunk 5 of B".
std::string list_missing(const std::vector<bool>& of_a, const std::vector<bool>& of_b);

}  // namespace twinbed::matmul
