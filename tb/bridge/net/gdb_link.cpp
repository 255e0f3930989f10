#include "tb/bridge/net/gdb_link.h"

#include <numeric>

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed::net {
namespace {

std::string gdb_checksum(const std::string& packet) {
    return fmt::format("{:02x}", std::accumulate(packet.begin(), packet.end(), 0U) % 256);
}

}  // namespace

std::optional<char> GdbLink::next_byte() {
    if (read_ == unread_.size()) {
        unread_ = read_some();
        read_ = 0;
    }
    return unread_.empty() ? std::nullopt : std::optional(unread_[read_++]);
}

std::optional<std::string> GdbLink::receive() {
    std::optional<std::string> frame;  // from the $ on
    while (const std::optional<char> byte = next_byte()) {
        if (*byte == '$') {
            frame = "";
        } else if (!frame) {
            if (*byte == '-') put(last_sent_);
        } else if (frame->push_back(*byte); frame->size() >= 3 && frame->end()[-3] == '#') {
            const std::string packet = frame->substr(0, frame->size() - 3);
            const bool is_whole = lower_case(frame->substr(packet.size() + 1)) == gdb_checksum(packet);
            put(is_whole ? "+" : "-");
            if (is_whole) return packet;
            frame.reset();
        } else if (frame->size() > 2 * largest_packet) {
            frame.reset();
        }
    }
    return std::nullopt;
}

void GdbLink::send(const std::string& packet) { put(last_sent_ = "$" + packet + "#" + gdb_checksum(packet)); }

bool GdbLink::wants_attention() {
    constexpr char control_c = 3;
    while (read_ < unread_.size() || is_readable()) {
        if (next_byte().value_or(control_c) == control_c) return true;
    }
    return false;
}

}  // namespace twinbed::net
