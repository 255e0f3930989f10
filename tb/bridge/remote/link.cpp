#include "tb/bridge/remote/link.h"

#include <fmt/core.h>

#include "models/core/bytes.h"
#include "models/core/interrupt.h"
#include "models/core/simulation.h"
#include "models/core/text.h"
#include "tb/bridge/bridge.h"
#include "tb/bridge/control/commands.h"
#include "tb/bridge/control/description.h"

namespace twinbed::remote {

using control::Answer;
using control::Operation;
using control::Request;
using control::Status;

Link::Link(Server& server, const std::string& name, bridge::Gate& gate)
    : server_(server), gate_(gate), channel_(tape_.add_channel(server.path())) {
    try {
        greet(name);
    } catch (const LinkError& error) {
        server.address.refuse(error.what());
    }
}

void Link::greet(const std::string& name) {
    const std::string token =
        tape_.is_replaying() ? ""
                             : server_.token_file.blamed_for([&] { return control::read_token(*server_.token_file); });
    const Answer answer = exchange({.operation = Operation::hello}, net::message_of(token));
    const std::optional<control::Description> description = control::read_description(net::text_of(answer.body));
    if (!description) break_off(address() + " sent a description that cannot be read");
    policy_ = description->time_policy;
    connected_at_ = answer.now;

    const std::vector<Device::Metadata>& devices = description->devices;
    const auto is_card = [](const Device::Metadata& device) { return !device.kernels.empty(); };
    const std::string wanted = server_.device->empty() ? name : *server_.device;
    auto found = std::ranges::find(devices, wanted, &Device::Metadata::name);
    if (found == devices.end() && server_.device->empty() && std::ranges::count_if(devices, is_card) == 1)
        found = std::ranges::find_if(devices, is_card);
    if (found == devices.end()) {
        std::vector<std::string> names;
        names.reserve(devices.size());
        for (const Device::Metadata& device : devices) names.push_back(printable(device.name));
        server_.device.refuse(fmt::format("{} has no card '{}'; set {}; {}", address(), wanted, server_.device.path(),
                                          suggest(wanted, names)));
    }
    device_ = static_cast<std::uint16_t>(found - devices.begin());
    metadata_ = *found;
    metadata_.name = name;
}

net::Input Link::ask(const Request& request, std::span<const std::uint8_t> body) try {
    if (!client_) {
        const net::Address place = server_.address.blamed_for([&] { return net::Address::parse(address()); });
        client_.emplace(place, bridge::real(*server_.timeout)).should_cancel = [this] {
            gate_.look_at_sockets();
            return interrupt_requested();
        };
    }
    gate_.look_at_sockets();
    const Answer answer = client_->call(request, body);
    return {net::Input::Kind::data, 0, control::encode<control::Reply>(answer, answer.body), interrupt_requested()};
} catch (const control::PeerError& error) {
    return {net::Input::Kind::failed, 0, net::message_of(error.what())};
}

Answer Link::exchange(const Request& request, std::span<const std::uint8_t> body) {
    if (broken_) break_off(address() + " is no longer connected");
    ++server_.requests;
    // A token is secret, and a poll's timeout depends on how the wall clock ran.
    const bool is_repeatable = request.operation != Operation::hello && request.operation != Operation::poll;
    if (tape_.is_recording() || tape_.is_replaying())
        tape_.note_output(channel_, Simulation::now(), 0,
                          control::encode(request, body.first(is_repeatable ? body.size() : 0)));
    if (!tape_.difference().empty()) break_off("the recording has no reply to this request");
    net::Input input = tape_.is_replaying() ? tape_.take_input(channel_) : ask(request, body);
    tape_.note_input(channel_, Simulation::now(), input);
    interrupted_ = input.flag;
    if (input.kind != net::Input::Kind::data || input.bytes.size() < sizeof(control::Reply))
        break_off(net::text_of(input.bytes));
    Answer answer{control::decode<control::Reply>(input.bytes), std::move(input.bytes)};
    answer.body.erase(answer.body.begin(), answer.body.begin() + sizeof(control::Reply));
    if (answer.status != Status::refused) return answer;
    throw InputError(fmt::format("{} refused a request for {}: {}", address(), server_.path(),
                                 printable(net::text_of(answer.body))));
}

void Link::break_off(const std::string& what) {
    broken_ = true;
    throw LinkError(server_.path(), what);
}

Answer Link::call(Time start, Request request, std::span<const std::uint8_t> body) {
    request.device = device_;
    request.not_before = connected_at_ + (start + lag_).ps;
    Answer answer = exchange(request, body);
    const std::uint64_t began = answer.now - answer.took;
    const std::uint64_t late = began - std::min(began, request.not_before);
    if (std::max(late, answer.took) > static_cast<std::uint64_t>(std::max(longest_run - lag_, Time{}).ps))
        break_off(address() + " gave a time that cannot be");
    lag_ += Time{static_cast<std::int64_t>(late)};
    answer.now = start.ps + answer.took;
    return answer;
}

Time Link::read(Time start, Operation operation, std::uint64_t address, std::span<std::uint8_t> data) {
    for (std::size_t done = 0; done < data.size(); done += control::largest_body) {
        const std::size_t size = std::min(control::largest_body, data.size() - done);
        const Answer answer = call(start, {.operation = operation, .address = address + done, .count = size});
        if (answer.body.size() != size)
            break_off(
                fmt::format("{} sent {} bytes, where {} were asked for", this->address(), answer.body.size(), size));
        copy_bytes(answer.body, &data[done]);
        start = end_of(answer);
    }
    return start;
}

Time Link::write(Time start, Operation operation, std::uint64_t address, std::span<const std::uint8_t> data) {
    for (std::size_t done = 0; done < data.size(); done += control::largest_body) {
        const std::size_t size = std::min(control::largest_body, data.size() - done);
        start = end_of(call(start, {.operation = operation, .address = address + done}, data.subspan(done, size)));
    }
    return start;
}

Answer Link::poll(Time start, Time until, std::uint64_t address, const Device::Condition& condition) {
    const RegisterRef& reg = condition.reg;
    const control::Poll poll{
        (condition.mask & low_bits(reg.bits)) << reg.shift, condition.wanted << reg.shift, condition.at_least,
        until == Time::never() ? control::no_timeout : static_cast<std::uint64_t>(std::max(until - start, Time{}).ps),
        static_cast<std::uint64_t>(condition.interval.ps)};
    Answer answer =
        call(start, {.operation = Operation::poll, .address = address, .count = static_cast<std::uint64_t>(reg.bytes)},
             control::bytes_in(poll));
    answer.value = answer.value >> reg.shift & low_bits(reg.bits);
    return answer;
}

std::uint64_t Link::allocate(std::int64_t size, int bank) {
    const Request request{.operation = Operation::allocate,
                          .address = static_cast<std::uint64_t>(bank),
                          .count = static_cast<std::uint64_t>(size)};
    return call(Simulation::now(), request).value;
}

/// Empty for a card, which has no commands.
std::string Link::command(const char* name) try {
    if (!has_commands_) return "";
    const std::string text = fmt::format(R"({{"do": "{}"}})", name);
    return net::text_of(exchange({.operation = Operation::command}, net::message_of(text)).body);
} catch (const InputError&) {
    has_commands_ = false;
    return "";
}

std::optional<std::string> Link::stall() { return control::read_stall(command("status")); }

std::vector<Result::Finding> Link::findings(Time now) {
    std::vector<Result::Finding> found = control::read_findings(command("findings"));
    const Time since{static_cast<std::int64_t>(std::min<std::uint64_t>(connected_at_, longest_run.ps))};
    std::erase_if(found,
                  [&](const Result::Finding& finding) { return finding.time < since || finding.where == "control"; });
    for (Result::Finding& finding : found) finding.time = std::min(finding.time - since, now);
    return found;
}

Result::Bridge Link::report(const char* kind) const { return {server_.path(), kind, policy_, address(), lag_}; }

}  // namespace twinbed::remote
