#include "tb/workloads/nvme/direct_io.h"

#include <cerrno>

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed::nvme {
namespace {

constexpr std::int64_t largest_call = 0x7fff'f000;

Outcome misaligned(const Call& call, bool has_buffer, std::int64_t block) {
    std::vector<std::string> wrong;
    if (has_buffer && call.address % block != 0) wrong.push_back(fmt::format("its address ({:#x})", call.address));
    if (call.size % block != 0) wrong.push_back(fmt::format("its length ({})", call.size));
    if (call.offset % block != 0) wrong.push_back(fmt::format("its offset ({})", call.offset));
    return {
        0, EINVAL,
        fmt::format("{} {} not a multiple of the drive's block, as O_DIRECT demands. Align {} to {} bytes",
                    join(wrong, " and "), wrong.size() == 1 ? "is" : "are", wrong.size() == 1 ? "it" : "them", block)};
}

std::string ends_at(const File& file) {
    return fmt::format("{} ends at byte {}. Stay within it", file.name, file.size);
}

const char* name_of_errno(int error) {
    switch (error) {
        case EINVAL: return "EINVAL";
        case EFAULT: return "EFAULT";
        case ENOSPC: return "ENOSPC";
        default: return "EIO";
    }
}

}  // namespace

std::optional<Outcome> translate(const Call& call, Request& request) {
    const File& file = *call.file;
    const std::int64_t block = *file.drive->ssd().traits().block;
    request.kind = call.kind;
    request.offset = file.start + call.offset;
    request.size = 0;
    request.address = call.address;
    request.durable = call.durable;
    if (call.kind == Request::Kind::flush) return std::nullopt;
    if (call.size == 0) return Outcome{};
    const std::int64_t rest = file.size - call.offset;
    const bool has_buffer = request.moves_data();
    if (has_buffer && rest <= 0) return Outcome{0, call.kind == Request::Kind::write ? ENOSPC : 0, ends_at(file)};
    if (((call.offset | call.size | (has_buffer ? call.address : 0)) & (block - 1)) != 0)
        return misaligned(call, has_buffer, block);
    if (!has_buffer && call.size > rest) return Outcome{0, EINVAL, ends_at(file)};
    if (has_buffer && call.address < smallest_page)
        return Outcome{0, EFAULT,
                       "the kernel cannot pin the pages of a BAR. Have the GPU's driver map the buffer for direct I/O, "
                       "or use host memory"};
    // The last block of a file is read whole.
    request.size = has_buffer ? std::min({call.size, largest_call, (rest + block - 1) & -block}) : call.size;
    return std::nullopt;
}

Outcome outcome_of(const Call& call, const Request& request) {
    const File& file = *call.file;
    if (request.lost)
        return {0, EIO, fmt::format("{} did not answer. See the findings of the drive", file.drive->ssd().path())};
    if (request.failed())
        return {0, EIO,
                fmt::format("{} answered with the status {}. See the findings of the drive", file.drive->ssd().path(),
                            describe(request.status))};
    const std::int64_t bytes = std::min(request.size, file.size - call.offset);
    if (bytes == call.size || call.kind == Request::Kind::flush) return {call.size};
    return {bytes, 0, bytes == largest_call ? "Linux moves no more in one call. Use several" : ends_at(file)};
}

std::string explain(const Call& call, const Outcome& outcome) {
    constexpr std::array verbs{"read", "write", "trim", "zeroing"};
    const std::string what =
        call.kind == Request::Kind::flush
            ? "A sync of " + call.file->name
            : fmt::format("A {} of {} bytes at byte {} of {}", verbs.at(static_cast<std::size_t>(call.kind)), call.size,
                          call.offset, call.file->name);
    if (outcome.error == 0) return fmt::format("{} moved only {}, because {}.", what, outcome.bytes, outcome.why);
    return fmt::format("{} failed with {}, because {}.", what, name_of_errno(outcome.error), outcome.why);
}

Costs::Costs(const File& file, const Request& request, Stack stack) {
    const host::StorageCosts& costs = file.drive->machine().storage_costs();
    const int commands = file.drive->driver().geometry().count_commands(request);
    const Time sending = *costs.driver + (stack == Stack::user_space ? Time{} : *costs.block_layer);
    before = sending + (file.is_device ? Time{} : *costs.filesystem);
    if (commands == 0) return;
    after = stack == Stack::interrupts ? *costs.interrupt : *costs.driver;
    during = (sending + after) * (commands - 1);
}

}  // namespace twinbed::nvme
