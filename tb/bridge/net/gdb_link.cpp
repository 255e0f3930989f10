#include "tb/bridge/net/gdb_link.h"

#include <numeric>

#include "tb/bridge/net/asio.h"
// Asio's other headers must follow that one.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/interrupt.h"
#include "models/core/text.h"
#include "tb/output/files.h"

namespace twinbed::net {
namespace {

std::string gdb_checksum(const std::string& packet) {
    return fmt::format("{:02x}", std::accumulate(packet.begin(), packet.end(), 0U) % 256);
}

}  // namespace

struct GdbLink::Sockets {
    /// Returns false after Ctrl-C.
    template <class Socket>
    bool await_readable(Socket& socket) {
        socket.async_wait(Socket::wait_read, [](const ErrorCode&) {});
        context.restart();
        while (!interrupt_requested()) {
            if (context.run_one_for(std::chrono::milliseconds(200)) > 0) return true;
        }
        return false;
    }

    asio::io_context context;
    asio::ip::tcp::acceptor listener{context};
    asio::ip::tcp::socket peer{context};
};

GdbLink::GdbLink(int port) : sockets_(std::make_unique<Sockets>()) {
    const Address address{"127.0.0.1", static_cast<std::uint16_t>(port)};
    located_at({"--gdb"}, [&] {
        try {
            sockets_->listener = {sockets_->context, {own_ip(address), address.port}};
        } catch (const boost::system::system_error& error) {
            refuse_to_listen(address, error.code());
        }
    });
}

GdbLink::~GdbLink() = default;

bool GdbLink::accept() {
    auto& [context, listener, peer] = *sockets_;
    say(fmt::format("listening on {0}\nIn gdb-multiarch, with the ELF: target remote {0}\n",
                    address_of(listener.local_endpoint()).text()));
    if (!sockets_->await_readable(listener)) return false;
    ErrorCode ignored;
    listener.accept(peer, ignored);
    listener.close(ignored);
    peer.set_option(asio::ip::tcp::no_delay(true), ignored);
    return peer.is_open();
}

void GdbLink::hang_up() {
    ErrorCode ignored;
    sockets_->peer.close(ignored);
}

std::optional<char> GdbLink::next_byte() {
    if (read_ == unread_.size()) {
        auto& peer = sockets_->peer;
        ErrorCode ignored;  // nothing is read then
        unread_.resize(largest_packet);
        unread_.resize(peer.is_open() && sockets_->await_readable(peer) ? peer.read_some(asio::buffer(unread_), ignored)
                                                                        : 0);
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

void GdbLink::put(const std::string& bytes) {
    ErrorCode error;
    asio::write(sockets_->peer, asio::buffer(bytes), error);
    if (error) hang_up();
}

/// The end of the connection counts as something to read.
bool GdbLink::is_readable() {
    auto& peer = sockets_->peer;
    char byte = 0;
    ErrorCode error;
    ErrorCode ignored;
    peer.non_blocking(true, ignored);
    peer.receive(asio::buffer(&byte, 1), asio::socket_base::message_peek, error);
    peer.non_blocking(false, ignored);
    return error != asio::error::would_block;
}

bool GdbLink::wants_attention() {
    constexpr char control_c = 3;
    while (sockets_->peer.is_open() && (read_ < unread_.size() || is_readable())) {
        if (next_byte().value_or(control_c) == control_c) return true;
    }
    return false;
}

}  // namespace twinbed::net
