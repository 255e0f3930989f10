#include "tb/workloads/matmul/replier.h"

namespace twinbed::matmul {

void write_reply_headers(std::vector<std::uint8_t>& frame, const Format& format, const Reply& reply, std::int64_t chunk,
                         std::int64_t claimed_floats) {
    frame.resize(format.frame_size(format.floats_in(chunk, reply.n)));
    ethernet::write_udp_headers(frame, reply.from, reply.to);
    format.write(std::span(frame).subspan(ethernet::udp_frame_overhead), Kind::reply,
                 {matrix_c, static_cast<std::uint32_t>(chunk), static_cast<std::uint32_t>(format.chunks_of(reply.n)),
                  static_cast<std::uint32_t>(claimed_floats)});
}

}  // namespace twinbed::matmul
