#include "tb/workloads/mcu/gdb_link.h"

#include <cerrno>
#include <cstring>
#include <numeric>

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "models/core/error.h"
#include "models/core/interrupt.h"
#include "models/core/text.h"

namespace twinbed::mcu {
namespace {

bool is_readable(const Descriptor& socket, int milliseconds) {
    pollfd wanted{*socket, POLLIN, 0};
    return poll(&wanted, 1, milliseconds) > 0;
}

/// Returns false after Ctrl-C.
bool await_readable(const Descriptor& socket) {
    while (!interrupt_requested()) {
        if (is_readable(socket, 200)) return true;
    }
    return false;
}

std::string checksum(const std::string& packet) {
    return fmt::format("{:02x}", std::accumulate(packet.begin(), packet.end(), 0U) % 256);
}

void turn_on(const Descriptor& socket, int level, int option) {
    const int on = 1;
    setsockopt(*socket, level, option, &on, sizeof on);
}

}  // namespace

GdbLink::GdbLink(int port) : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    turn_on(listener_, SOL_SOCKET, SO_REUSEADDR);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    if (bind(*listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(*listener_, 1) != 0)
        throw InputError({"--gdb"}, fmt::format("cannot listen on 127.0.0.1:{} ({}); give another port, or 0 for any",
                                                port, std::strerror(errno)));
}

bool GdbLink::accept() {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    getsockname(*listener_, reinterpret_cast<sockaddr*>(&address), &size);
    fmt::print(stderr, "listening on 127.0.0.1:{0}\nIn gdb-multiarch, with the ELF: target remote 127.0.0.1:{0}\n",
               ntohs(address.sin_port));
    if (!await_readable(listener_)) return false;
    peer_ = Descriptor(accept4(*listener_, nullptr, nullptr, SOCK_CLOEXEC));
    listener_ = Descriptor();
    turn_on(peer_, IPPROTO_TCP, TCP_NODELAY);
    return static_cast<bool>(peer_);
}

std::optional<char> GdbLink::next_byte() {
    if (read_ == unread_.size()) {
        unread_.resize(largest_packet);
        unread_.resize(
            peer_ && await_readable(peer_) ? std::max<ssize_t>(recv(*peer_, unread_.data(), unread_.size(), 0), 0) : 0);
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
            const bool is_whole = lower_case(frame->substr(packet.size() + 1)) == checksum(packet);
            put(is_whole ? "+" : "-");
            if (is_whole) return packet;
            frame.reset();
        } else if (frame->size() > 2 * largest_packet) {
            frame.reset();
        }
    }
    return std::nullopt;
}

void GdbLink::send(const std::string& packet) { put(last_sent_ = "$" + packet + "#" + checksum(packet)); }

void GdbLink::put(const std::string& bytes) {
    if (peer_ && ::send(*peer_, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) hang_up();
}

bool GdbLink::wants_attention() {
    constexpr char control_c = 3;
    while (peer_ && (read_ < unread_.size() || is_readable(peer_, 0))) {
        if (next_byte().value_or(control_c) == control_c) return true;
    }
    return false;
}

}  // namespace twinbed::mcu
