#include "tb/bridge/net/transport.h"

#include <fmt/core.h>

#include "models/core/error.h"
#include "tb/bridge/net/asio.h"

namespace twinbed::net {

struct Reactor::State {
    State() { context.get_executor().on_work_started(); }  // so that it also waits while nothing is pending

    asio::io_context context;
};

Reactor::Reactor() : state_(std::make_unique<State>()) {}
Reactor::~Reactor() = default;

void Reactor::poll() { state_->context.poll(); }
void Reactor::wait(Wall::duration longest) { state_->context.run_one_for(longest); }
asio::io_context& Reactor::context() { return state_->context; }

asio::ip::address own_ip(const Address& address) {
    ErrorCode error;
    asio::ip::address ip = asio::ip::make_address(address.host, error);
    if (!error) return ip;
    throw InputError(fmt::format("cannot listen on {}; write an IP address of this computer, such as 127.0.0.1:{}",
                                 address.text(), address.port));
}

void refuse_to_listen(const Address& address, const ErrorCode& error) {
    const char* remedy = "choose another port, or 0 for any that is free";
    if (error == asio::error::address_in_use)
        remedy = "stop the program that has it, choose another port, or 0 for any that is free";
    if (error == boost::system::errc::address_not_available) remedy = "choose an address that this computer has";
    throw InputError(fmt::format("cannot listen on {} ({}); {}", address.text(), error.message(), remedy));
}

}  // namespace twinbed::net
