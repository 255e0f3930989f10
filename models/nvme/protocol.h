#pragma once

#include <cstdint>
#include <span>
#include <string>

// What a host and an NVMe 1.3 controller exchange. All of it is little-endian, as the structures here are.

namespace twinbed::nvme {

inline constexpr std::int64_t smallest_page = 4096;
inline constexpr std::int64_t identify_size = 4096;
inline constexpr std::uint32_t only_namespace = 1;
inline constexpr std::uint32_t all_namespaces = 0xFFFF'FFFF;

inline constexpr std::uint32_t first_doorbell = 0x1000;
constexpr std::uint32_t tail_doorbell(int queue) { return first_doorbell + 8 * queue; }
constexpr std::uint32_t head_doorbell(int queue) { return tail_doorbell(queue) + 4; }

namespace admin_opcode {
enum : std::uint8_t {
    delete_sq = 0x00,
    create_sq = 0x01,
    get_log = 0x02,
    delete_cq = 0x04,
    create_cq = 0x05,
    identify = 0x06,
    abort = 0x08,
    set_features = 0x09,
    get_features = 0x0A,
    async_event = 0x0C,
};
}

namespace io_opcode {
enum : std::uint8_t { flush = 0x00, write = 0x01, read = 0x02, write_zeroes = 0x08, dataset_management = 0x09 };
}

namespace feature {
enum : std::uint8_t { arbitration = 0x01, write_cache = 0x06, queue_count = 0x07, coalescing = 0x08 };
}

/// What an identify command asks for.
namespace cns {
enum : std::uint8_t { name_space = 0, controller = 1, active_list = 2, descriptors = 3 };
}

/// Offsets in the identify data that a driver needs.
namespace identify_offset {
enum : std::size_t { mdts = 77, vwc = 525, nsze = 0, noiob = 46, block_shift = 130 };
}

inline constexpr std::uint32_t force_unit_access = 1U << 30;  // in CDW12
inline constexpr std::uint32_t deallocate = 1U << 2;          // in CDW11
inline constexpr std::uint32_t contiguous = 1U << 0;          // in CDW11
inline constexpr std::uint32_t interrupts_on = 1U << 1;       // in CDW11

/// The type is in the upper byte, and the code in the lower.
enum class Status : std::uint16_t {
    success = 0x000,
    invalid_opcode = 0x001,
    invalid_field = 0x002,
    id_conflict = 0x003,
    transfer_error = 0x004,
    aborted = 0x007,
    invalid_namespace = 0x00B,
    sequence_error = 0x00C,
    invalid_prp_offset = 0x013,
    out_of_range = 0x080,
    invalid_cq = 0x100,
    invalid_queue_id = 0x101,
    invalid_queue_size = 0x102,
    too_many_events = 0x105,
    invalid_vector = 0x108,
    invalid_log_page = 0x109,
    invalid_deletion = 0x10C,
    write_fault = 0x280,
    unrecovered_read = 0x281,
};

/// Such as "0x080 (LBA out of range)".
std::string describe(Status status);

/// An entry of a submission queue.
struct Command {
    std::uint8_t opcode = 0;
    std::uint8_t flags = 0;
    std::uint16_t id = 0;
    std::uint32_t nsid = 0;
    std::uint64_t reserved = 0;
    std::uint64_t metadata = 0;
    std::uint64_t prp1 = 0;
    std::uint64_t prp2 = 0;
    std::uint32_t cdw10 = 0;
    std::uint32_t cdw11 = 0;
    std::uint32_t cdw12 = 0;
    std::uint32_t cdw13 = 0;
    std::uint32_t cdw14 = 0;
    std::uint32_t cdw15 = 0;

    std::uint64_t first_block() const { return std::uint64_t{cdw11} << 32 | cdw10; }
    std::int64_t blocks() const { return (cdw12 & 0xFFFF) + 1; }
};

/// An entry of a completion queue.
struct Completion {
    static constexpr std::uint16_t do_not_retry = 1U << 15;

    std::uint32_t result = 0;
    std::uint32_t reserved = 0;
    std::uint16_t sq_head = 0;
    std::uint16_t sq_id = 0;
    std::uint16_t id = 0;
    std::uint16_t status_word = 0;

    bool phase() const { return (status_word & 1) != 0; }
    Status status() const { return static_cast<Status>(status_word >> 1 & 0x7FF); }
};

/// The status word of a completion, with a phase of 0.
constexpr std::uint16_t status_word(Status status) {
    return status == Status::success ? 0 : static_cast<std::uint16_t>(status) << 1 | Completion::do_not_retry;
}

/// One range of a dataset management command.
struct Range {
    std::uint32_t attributes = 0;
    std::uint32_t blocks = 0;
    std::uint64_t first_block = 0;
};

static_assert(sizeof(Command) == 64 && sizeof(Completion) == 16 && sizeof(Range) == 16);

template <class Entry>
std::span<std::uint8_t> wire_bytes(Entry& entry) {
    return {reinterpret_cast<std::uint8_t*>(&entry), sizeof entry};
}

}  // namespace twinbed::nvme
