#include "tb/bridge/control/listener.h"

#include <deque>
#include <map>

#include <fmt/core.h>

#include "models/core/error.h"
#include "tb/bridge/control/inbox.h"
#include "tb/bridge/net/asio.h"

// clang-format off
#include <boost/asio/ip/tcp.hpp>
// clang-format on

namespace twinbed::control {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using net::ErrorCode;
using net::Input;
using net::Message;
using net::Wall;

constexpr std::chrono::milliseconds between_signs_of_life(250);

/// What a listener shares with its peers.
struct Rules {
    std::string token;
    Wall::duration timeout;
    std::deque<Input> inputs{};
};

/// One client's connection. Its pending handlers keep it alive.
class Peer : public std::enable_shared_from_this<Peer> {
public:
    Peer(tcp::socket socket, std::uint64_t number, Rules& rules)
        : socket_(std::move(socket)), number_(number), rules_(rules) {
        ErrorCode ignored;
        name_ = net::address_of(socket_.remote_endpoint(ignored)).text();
        socket_.set_option(tcp::no_delay(true), ignored);
        socket_.set_option(tcp::socket::keep_alive(true), ignored);
        socket_.non_blocking(true, ignored);
    }

    void start() {
        const auto greeting = bytes_in(own_greeting_);
        send({greeting.begin(), greeting.end()});
        receive();
    }

    bool is_open() const { return socket_.is_open(); }

    void reply(Message message) {
        inbox_.note_reply();
        send(std::move(message));
    }

    void keep_deadlines(Wall::time_point now) {
        const bool owes_bytes = !inbox_.has_said_hello() || inbox_.is_in_message();
        if (owes_bytes && now > heard_ + rules_.timeout)
            return fail(inbox_.has_said_hello() ? "left a request unfinished" : "did not say hello in time");
        if (!unsent_.empty() && now > sent_at_ + rules_.timeout) return fail("did not read its reply");
        if (inbox_.is_in_request() && unsent_.empty() && now > sent_at_ + between_signs_of_life)
            send(encode(Reply{.status = Status::working}));
    }

    void fail(const std::string& what) {
        if (!is_open()) return;
        say_goodbye("this client " + what);
        rules_.inputs.push_back({Input::Kind::failed, number_, net::message_of(name_ + " " + what)});
    }

    void say_goodbye(const std::string& reason) {
        ErrorCode ignored;
        if (unsent_.empty())
            socket_.write_some(asio::buffer(encode(Reply{.status = Status::closing}, net::message_of(reason))),
                               ignored);
        socket_.close(ignored);
    }

private:
    void receive() {
        socket_.async_read_some(asio::buffer(inbox_.room().data(), inbox_.room().size()),
                                [self = shared_from_this()](const ErrorCode& error, std::size_t size) {
                                    if (self->is_open()) self->arrived(error, size);
                                });
    }

    void arrived(const ErrorCode& error, std::size_t size) {
        if (error) return hang_up();
        // A stranger cannot hold a connection by sending a byte now and then.
        if (inbox_.has_said_hello()) heard_ = Wall::now();
        try {
            if (std::optional<Message> request = inbox_.arrived(size)) pass_on(std::move(*request));
        } catch (const Inbox::Fault& fault) {
            return fail(fault.what());
        }
        receive();
    }

    void hang_up() {
        if (inbox_.is_in_message()) return fail("went away in the middle of a message");
        if (inbox_.is_in_request()) return fail("went away before its request had ended");
        ErrorCode ignored;
        socket_.close(ignored);
        if (inbox_.has_said_hello()) rules_.inputs.push_back({Input::Kind::left, number_});
    }

    void pass_on(Message request) {
        if (unsent_.empty()) sent_at_ = Wall::now();
        rules_.inputs.push_back({Input::Kind::data, number_, std::move(request)});
    }

    void send(Message message) {
        constexpr std::size_t most_unsent = 3;  // a greeting or sign of life, and replies of a client that hurries
        if (unsent_.size() == most_unsent) return fail("does not read its replies");
        unsent_.push_back(std::move(message));
        if (unsent_.size() == 1) write();
    }

    void write() {
        sent_at_ = Wall::now();
        ErrorCode error;
        while (!error && !unsent_.empty()) {
            sent_ += socket_.write_some(asio::buffer(unsent_.front()) + sent_, error);
            if (sent_ < unsent_.front().size()) continue;
            unsent_.pop_front();
            sent_ = 0;
        }
        // Any other error also ends the read that is pending.
        if (error != asio::error::would_block) return;
        socket_.async_wait(tcp::socket::wait_write, [self = shared_from_this()](const ErrorCode&) {
            if (self->is_open()) self->write();
        });
    }

    tcp::socket socket_;
    std::uint64_t number_;
    Rules& rules_;
    std::string name_;
    Greeting own_greeting_;

    Inbox inbox_{rules_.token};
    Wall::time_point heard_ = Wall::now();

    std::deque<Message> unsent_;
    std::size_t sent_ = 0;
    Wall::time_point sent_at_;
};

class Listener final : public net::Transport {
public:
    Listener(net::Reactor& reactor, const tcp::endpoint& place, Rules rules)
        : acceptor_(reactor.context()), rules_(std::move(rules)) {
        try {
            acceptor_ = tcp::acceptor(reactor.context(), place);
        } catch (const boost::system::system_error& error) {
            net::refuse_to_listen(net::address_of(place), error.code());
        }
        accept();
    }

    ~Listener() override {
        for (const auto& entry : peers_) entry.second->say_goodbye("its run has ended");
    }

    std::string address() const override { return net::address_of(acceptor_.local_endpoint()).text(); }

    std::optional<Input> take() override {
        if (rules_.inputs.empty()) return std::nullopt;
        Input input = std::move(rules_.inputs.front());
        rules_.inputs.pop_front();
        return input;
    }

    void send(std::uint64_t peer, Message bytes) override {
        if (const auto found = peers_.find(peer); found != peers_.end()) found->second->reply(std::move(bytes));
    }

private:
    void accept() {
        accepting_ = true;
        acceptor_.async_accept([this](const ErrorCode& error, tcp::socket socket) {
            if (error == asio::error::operation_aborted) return;
            // An error, such as running out of descriptors, would come again at once. The next round tries.
            accepting_ = false;
            if (error) return;
            welcome(std::move(socket));
            accept();
        });
    }

    void welcome(tcp::socket socket) {
        std::erase_if(peers_, [](const auto& entry) { return !entry.second->is_open(); });
        const auto peer = std::make_shared<Peer>(std::move(socket), ++joined_, rules_);
        peer->start();
        if (peers_.size() == most_connections)
            return peer->fail(fmt::format("is one too many; the server takes {}", most_connections));
        peers_[joined_] = peer;
    }

    void keep_deadlines() override {
        const Wall::time_point now = Wall::now();
        if (now < next_round_) return;
        next_round_ = now + between_signs_of_life / 4;
        for (const auto& entry : peers_) entry.second->keep_deadlines(now);
        std::erase_if(peers_, [](const auto& entry) { return !entry.second->is_open(); });
        if (!accepting_) accept();
    }

    tcp::acceptor acceptor_;
    Rules rules_;
    std::map<std::uint64_t, std::shared_ptr<Peer>> peers_;
    std::uint64_t joined_ = 0;
    bool accepting_ = false;
    Wall::time_point next_round_;
};

}  // namespace

std::unique_ptr<net::Transport> listen(net::Reactor& reactor, const net::Address& address, const std::string& token,
                                       Wall::duration timeout) {
    const asio::ip::address ip = net::own_ip(address);
    if (!ip.is_loopback() && token.empty()) {
        throw InputError(fmt::format(
            "other computers can reach {}, so it needs a token: give --token-file, or set TWINBED_TOKEN. The protocol "
            "is not encrypted, so loopback and an SSH tunnel are safer",
            address.text()));
    }
    return std::make_unique<Listener>(reactor, tcp::endpoint(ip, address.port), Rules{token, timeout});
}

}  // namespace twinbed::control
