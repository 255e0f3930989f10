#include "tb/bridge/net/asio.h"
// Asio's other headers must follow that one.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/interrupt.h"
#include "tb/bridge/net/gdb_link.h"
#include "tb/output/files.h"

namespace twinbed::net {
namespace {

class GdbSocket final : public GdbLink {
public:
    explicit GdbSocket(const Address& address) {
        try {
            listener_ = {context_, {own_ip(address), address.port}};
        } catch (const boost::system::system_error& error) {
            refuse_to_listen(address, error.code());
        }
    }

private:
    bool accept() override {
        say(fmt::format("listening on {0}\nIn gdb-multiarch, with the ELF: target remote {0}\n",
                        address_of(listener_.local_endpoint()).text()));
        if (!await_readable(listener_)) return false;
        ErrorCode ignored;
        listener_.accept(peer_, ignored);
        listener_.close(ignored);
        peer_.set_option(asio::ip::tcp::no_delay(true), ignored);
        return peer_.is_open();
    }

    void hang_up() override {
        ErrorCode ignored;
        peer_.close(ignored);
    }

    std::string read_some() override {
        if (!peer_.is_open() || !await_readable(peer_)) return "";
        std::string bytes(largest_packet, '\0');
        ErrorCode ignored;  // nothing is read then
        bytes.resize(peer_.read_some(asio::buffer(bytes), ignored));
        return bytes;
    }

    bool is_readable() override {
        if (!peer_.is_open()) return false;
        char byte = 0;
        ErrorCode error;
        ErrorCode ignored;
        peer_.non_blocking(true, ignored);
        peer_.receive(asio::buffer(&byte, 1), asio::socket_base::message_peek, error);
        peer_.non_blocking(false, ignored);
        return error != asio::error::would_block;
    }

    void put(const std::string& bytes) override {
        ErrorCode error;
        asio::write(peer_, asio::buffer(bytes), error);
        if (error) hang_up();
    }

    /// Returns false after Ctrl-C.
    template <class Socket>
    bool await_readable(Socket& socket) {
        socket.async_wait(Socket::wait_read, [](const ErrorCode&) {});
        context_.restart();
        while (!interrupt_requested()) {
            if (context_.run_one_for(std::chrono::milliseconds(200)) > 0) return true;
        }
        return false;
    }

    asio::io_context context_;
    asio::ip::tcp::acceptor listener_{context_};
    asio::ip::tcp::socket peer_{context_};
};

}  // namespace

std::unique_ptr<GdbLink> listen_for_gdb(int port) {
    const Address address{"127.0.0.1", static_cast<std::uint16_t>(port)};
    return located_at({"--gdb"}, [&] { return std::make_unique<GdbSocket>(address); });
}

}  // namespace twinbed::net
