#include "models/nvme/protocol.h"

#include <fmt/core.h>

namespace twinbed::nvme {
namespace {

const char* name_of(Status status) {
    switch (status) {
        case Status::success: return "success";
        case Status::invalid_opcode: return "invalid opcode";
        case Status::invalid_field: return "invalid field";
        case Status::id_conflict: return "command id conflict";
        case Status::transfer_error: return "data transfer error";
        case Status::aborted: return "aborted";
        case Status::invalid_namespace: return "invalid namespace";
        case Status::sequence_error: return "command sequence error";
        case Status::invalid_prp_offset: return "invalid PRP offset";
        case Status::out_of_range: return "LBA out of range";
        case Status::invalid_cq: return "invalid completion queue";
        case Status::invalid_queue_id: return "invalid queue id";
        case Status::invalid_queue_size: return "invalid queue size";
        case Status::too_many_events: return "too many event requests";
        case Status::invalid_vector: return "invalid interrupt vector";
        case Status::invalid_log_page: return "invalid log page";
        case Status::invalid_deletion: return "invalid queue deletion";
        case Status::write_fault: return "write fault";
        case Status::unrecovered_read: return "unrecovered read error";
    }
    return "unknown";
}

}  // namespace

std::string describe(Status status) { return fmt::format("{:#05x} ({})", static_cast<int>(status), name_of(status)); }

}  // namespace twinbed::nvme
