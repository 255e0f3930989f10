#include "tb/bridge/data/transports.h"

#include <array>
#include <deque>
#include <mutex>
#include <thread>

#include <fmt/core.h>

#include "models/core/error.h"
#include "models/core/text.h"
#include "tb/bridge/net/asio.h"

// clang-format off
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <linux/if_packet.h>
#include <linux/if_tun.h>
#include <linux/sock_diag.h>
// clang-format on

namespace twinbed::net {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

/// A descriptor that is read message by message.
class Pump final : public Transport {
public:
    enum class Kind { udp, frames };

    Pump(Reactor& reactor, Kind kind, int descriptor) : reactor_(reactor), kind_(kind), file_(own_, descriptor) {}

    ~Pump() override {
        own_.stop();
        if (thread_.joinable()) thread_.join();
    }

    int descriptor() { return file_.native_handle(); }

    void start(std::string address, Wall::duration spacing = {}) {
        address_ = std::move(address);
        spacing_ = spacing;
        // The second needs privileges, and has no upper limit. A TAP device takes neither.
        constexpr int buffer_size = 16 << 20;
        for (const int option : {SO_RCVBUF, SO_RCVBUFFORCE})
            setsockopt(descriptor(), SOL_SOCKET, option, &buffer_size, sizeof buffer_size);
        file_.non_blocking(true);
        await_messages();
        thread_ = std::thread([this] { own_.run(); });
    }

    std::string address() const override { return address_; }

    std::optional<Input> take() override {
        if (taken_.empty()) {
            // The thread may not have had its turn, and time must not move past what has come.
            const std::scoped_lock lock(mutex_);
            if (waiting_.empty() && is_sound_) receive_some();
            taken_.swap(waiting_);
            waiting_bytes_ = 0;
            if (lost_ > 0) taken_.push_back({Input::Kind::lost, std::exchange(lost_, 0)});
        }
        if (taken_.empty()) return std::nullopt;
        Input input = std::move(taken_.front());
        taken_.pop_front();
        return input;
    }

    void send(std::uint64_t peer, Message bytes) override {
        keep_pace();
        if (try_send(peer, bytes)) return;
        pollfd writable{descriptor(), POLLOUT, 0};
        if (errno == EAGAIN && ::poll(&writable, 1, send_timeout_ms) > 0 && try_send(peer, bytes)) return;
        taken_.push_back(failure("send"));
    }

private:
    static constexpr std::size_t most_waiting = 256 << 20;  // bytes
    static constexpr std::size_t cost_of_message = 128;
    static constexpr int send_timeout_ms = 1000;

    void await_messages() {
        file_.async_wait(asio::posix::descriptor_base::wait_read, [this](const ErrorCode& error) {
            const std::scoped_lock lock(mutex_);
            if (error || !is_sound_) return;
            const bool was_empty = waiting_.empty();
            receive_some();
            if (was_empty && !waiting_.empty()) asio::post(reactor_.context(), [] {});
            await_messages();
        });
    }

    void receive_some() {
        constexpr int batch = 64;
        constexpr int backlog = 8;  // fewer cannot have filled the socket
        int count = 0;
        while (count < batch && receive_one()) ++count;
        is_sound_ = count == batch || errno == EAGAIN || errno == EINTR || errno == ENETDOWN;
        if (!is_sound_) add(failure("receive"));
        if (count >= backlog) count_socket_drops();
    }

    bool receive_one() {
        asio::ip::udp::endpoint from;
        auto size_of_from = static_cast<socklen_t>(from.capacity());
        const ssize_t size = kind_ == Kind::udp
                                 ? recvfrom(descriptor(), buffer_.data(), buffer_.size(), 0, from.data(), &size_of_from)
                                 : read(descriptor(), buffer_.data(), buffer_.size());
        if (size < 0) return false;
        add({Input::Kind::data, udp_peer(from.address().to_v4().to_uint(), from.port()),
             Message(buffer_.begin(), buffer_.begin() + size)});
        return true;
    }

    void count_socket_drops() {
        std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
        socklen_t size = sizeof figures;
        if (getsockopt(descriptor(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size) != 0) return;
        lost_ += figures[SK_MEMINFO_DROPS] - std::exchange(socket_drops_, figures[SK_MEMINFO_DROPS]);
    }

    void add(Input input) {
        if (waiting_bytes_ > most_waiting) {
            ++lost_;
            return;
        }
        waiting_bytes_ += input.bytes.size() + cost_of_message;
        waiting_.push_back(std::move(input));
    }

    static Input failure(const char* verb) {
        return {Input::Kind::failed, 0, message_of(fmt::format("could not {} ({})", verb, last_error()))};
    }

    void keep_pace() {
        constexpr int burst = 16;  // spares most sleeps, and fits any socket's buffer
        if (spacing_ == Wall::duration{}) return;
        next_send_ = std::max(next_send_, Wall::now() - burst * spacing_) + spacing_;
        std::this_thread::sleep_until(next_send_);
    }

    bool try_send(std::uint64_t peer, const Message& bytes) {
        if (kind_ == Kind::frames) return write(descriptor(), bytes.data(), bytes.size()) >= 0;
        const asio::ip::udp::endpoint to(asio::ip::address_v4(ip_of(peer)), port_of(peer));
        return sendto(descriptor(), bytes.data(), bytes.size(), 0, to.data(), to.size()) >= 0;
    }

    Reactor& reactor_;
    Kind kind_;
    std::string address_;
    Wall::duration spacing_{};
    Wall::time_point next_send_;
    std::deque<Input> taken_;

    asio::io_context own_;
    asio::posix::stream_descriptor file_;
    std::thread thread_;

    std::mutex mutex_;  // for all below
    bool is_sound_ = true;
    Message buffer_ = Message(1 << 17);
    std::uint32_t socket_drops_ = 0;
    std::deque<Input> waiting_;
    std::size_t waiting_bytes_ = 0;
    std::uint64_t lost_ = 0;
};

ifreq request_for(const std::string& name) {
    ifreq request{};
    if (name.empty() || name.size() >= IFNAMSIZ || name.find_first_of("/%: ") != std::string::npos)
        throw InputError(
            fmt::format("'{}' cannot name an interface; use up to 15 letters and digits", printable(name)));
    name.copy(request.ifr_name, name.size());
    return request;
}

[[noreturn]] void refuse_interface(const std::string& what, const char* privilege) {
    const int reason = errno;
    const std::string remedy =
        reason == EPERM || reason == EACCES
            ? fmt::format("it needs {}, as root has, or use bridge.udp, which needs no privileges", privilege)
            : "see 'ip link' for the interfaces and whether they are in use";
    throw InputError(fmt::format("cannot open {} ({}); {}", what, std::generic_category().message(reason), remedy));
}

/// A device that an administrator has made for this user is up already, and cannot be changed.
void bring_up(ifreq request) {
    asio::io_context context;
    asio::ip::udp::socket any(context, asio::ip::udp::v4());
    if (ioctl(any.native_handle(), SIOCGIFFLAGS, &request) != 0) return;
    request.ifr_flags |= IFF_UP;
    ioctl(any.native_handle(), SIOCSIFFLAGS, &request);
}

}  // namespace

std::unique_ptr<Transport> open_udp(Reactor& reactor, const Address& address, Wall::duration spacing) {
    const asio::ip::address ip = own_ip(address);
    if (!ip.is_v4()) throw InputError("a UDP bridge carries IPv4; listen on an address such as 127.0.0.1");
    asio::ip::udp::socket socket(reactor.context(), asio::ip::udp::v4());
    if (ErrorCode error; socket.bind({ip, address.port}, error)) refuse_to_listen(address, error);
    const std::string bound = address_of(socket.local_endpoint()).text();
    auto pump = std::make_unique<Pump>(reactor, Pump::Kind::udp, socket.release());
    pump->start(bound, spacing);
    return pump;
}

std::unique_ptr<Transport> open_tap(Reactor& reactor, const std::string& name) {
    ifreq request = request_for(name);
    request.ifr_flags = IFF_TAP | IFF_NO_PI;
    const std::string what = "TAP device " + name;
    const int descriptor = open("/dev/net/tun", O_RDWR | O_CLOEXEC);
    if (descriptor < 0) refuse_interface("/dev/net/tun for " + what, "the right to open that file");
    // Before this, the descriptor cannot be waited on.
    if (ioctl(descriptor, TUNSETIFF, &request) != 0) {
        close(descriptor);
        refuse_interface(what, "CAP_NET_ADMIN");
    }
    auto pump = std::make_unique<Pump>(reactor, Pump::Kind::frames, descriptor);
    bring_up(request);
    pump->start(what);
    return pump;
}

std::unique_ptr<Transport> open_raw(Reactor& reactor, const std::string& name) {
    const std::string what = "interface " + name;
    const auto index = static_cast<int>(if_nametoindex(request_for(name).ifr_name));
    // With no protocol it takes nothing until it is bound, and so nothing from other interfaces.
    const int descriptor = index == 0 ? -1 : socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
    if (descriptor < 0) refuse_interface(what, "CAP_NET_RAW");
    auto pump = std::make_unique<Pump>(reactor, Pump::Kind::frames, descriptor);
    const sockaddr_ll address{AF_PACKET, htons(ETH_P_ALL), index, 0, 0, 0, {}};
    const packet_mreq every_frame{index, PACKET_MR_PROMISC, 0, {}};
    const int on = 1;
    if (setsockopt(descriptor, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof on) != 0 ||
        setsockopt(descriptor, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &every_frame, sizeof every_frame) != 0 ||
        bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        refuse_interface(what, "CAP_NET_RAW");
    pump->start(what);
    return pump;
}

}  // namespace twinbed::net
