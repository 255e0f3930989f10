#include "tb/workloads/nvme/request.h"

#include <algorithm>

namespace twinbed::nvme {

std::int64_t Geometry::command_size(const Request& request, std::int64_t done) const {
    const std::int64_t rest = request.size - done;
    if (request.kind == Request::Kind::trim) return std::min(rest, std::int64_t{1} << (31 + block_shift));
    if (request.kind == Request::Kind::write_zeroes) return std::min(rest, std::int64_t{1} << (16 + block_shift));
    if (!request.moves_data()) return rest;
    const std::int64_t size = std::min(rest, largest_transfer);
    return boundary == 0 ? size : std::min(size, boundary - (request.offset + done) % boundary);
}

int Geometry::count_commands(const Request& request) const {
    if (request.kind == Request::Kind::flush && !volatile_cache) return 0;
    int count = 1;
    for (std::int64_t done = command_size(request, 0); done < request.size; done += command_size(request, done))
        ++count;
    return count;
}

}  // namespace twinbed::nvme
