#include "tb/bridge/control/service.h"

#include <fmt/core.h>

#include "models/core/bytes.h"
#include "tb/bridge/control/description.h"
#include "tb/bridge/gate.h"

namespace twinbed::control {
namespace {

// What is left of the longest run lets other clients finish.
constexpr Time latest_request = longest_run - 86'400_s;

Time time_in(std::uint64_t picoseconds, Time from = {}) {
    if (from < latest_request && picoseconds <= static_cast<std::uint64_t>((latest_request - from).ps))
        return from + Time{static_cast<std::int64_t>(picoseconds)};
    throw InputError(fmt::format("a twin is served for {} of simulated time; wait for less, and count in picoseconds",
                                 format_time(latest_request)));
}

std::span<std::uint8_t> make_body(Service::Call& call, std::size_t size) {
    call.answer.resize(sizeof(Reply) + size);
    return std::span(call.answer).subspan(sizeof(Reply));
}

void answer_with(Service::Call& call, Status status, const std::string& text) {
    call.reply.status = status;
    std::ranges::copy(text, make_body(call, text.size()).begin());
}

}  // namespace

void Service::carry_out(Call& call) {
    make_body(call, 0);
    Time start = Simulation::now();
    try {
        sleep_until(call, time_in(call.request.not_before));
        start = Simulation::now();
        dispatch(call);
    } catch (const InputError& error) {
        answer_with(call, Status::refused, error.what());
    }
    call.names_files = call.request.operation == Operation::command && commands_.concerned_files();
    call.reply.size = static_cast<std::uint32_t>(call.answer.size() - sizeof(Reply));
    call.reply.now = Simulation::now().ps;
    call.reply.took = (Simulation::now() - start).ps;
    copy_bytes(bytes_in(call.reply), call.answer.data());
}

void Service::dispatch(Call& call) {
    const std::uint64_t address = call.request.address;
    const std::uint64_t count = call.request.count;
    const Operation operation = call.request.operation;
    if (operation >= Operation::read && operation <= Operation::write_buffer && operation != Operation::peek)
        commands_.count_access();
    switch (operation) {
        case Operation::hello:
            return answer_with(call, Status::ok, write_description(lab_.platform(), devices_, lab_.gate().policy()));
        case Operation::read: return registers_of(call, count).read_registers(address, make_body(call, count));
        case Operation::write: return registers_of(call, call.body.size()).write_registers(address, call.body);
        case Operation::peek: return peek(call);
        case Operation::allocate: return allocate(call);
        case Operation::free: return free(call);
        case Operation::read_buffer:
            if (Device& device = buffer_of(call, count); count > 0) device.read_buffer(address, make_body(call, count));
            return;
        case Operation::write_buffer:
            if (Device& device = buffer_of(call, call.body.size()); !call.body.empty())
                device.write_buffer(address, call.body);
            return;
        case Operation::wait:
            sleep_until(call, time_in(count, Simulation::now()));
            if (call.cut_short) call.reply.status = Status::timed_out;
            return;
        case Operation::poll: return poll(call);
        case Operation::command:
            return answer_with(call, Status::ok, commands_.run({call.body.begin(), call.body.end()}, call.still));
        default: throw InputError(fmt::format("there is no operation {}", static_cast<int>(operation)));
    }
}

void Service::sleep_until(const Call& call, Time time) {
    Host& host = lab_.host();
    while (Simulation::now() < time && !call.cut_short && !host.stopping()) host.doze(time, nullptr);
}

void Service::peek(Call& call) {
    Device& device = registers_of(call, call.request.count);
    const std::span body = make_body(call, call.request.count);
    for (std::size_t at = 0; at < body.size(); at += 4)
        store_little<4>(&body[at], device.peek({"", call.request.address + at}));
}

void Service::poll(Call& call) {
    const Request& request = call.request;
    if (call.body.size() != sizeof(Poll) || (request.count != 4 && request.count != 8))
        throw InputError("a poll has a body of 40 bytes, and reads 4 or 8");
    Device& device = registers_of(call, request.count);
    const auto poll = decode<Poll>(call.body);
    const int bytes = static_cast<int>(request.count);
    const Device::Condition condition{
        .reg = {device.register_at(request.address).path, request.address, bytes, 0, 8 * bytes},
        .wanted = poll.wanted,
        .mask = poll.mask,
        .at_least = poll.at_least != 0,
        .text =
            fmt::format("is {}{:#x} in the bits {:#x}", poll.at_least != 0 ? "at least " : "", poll.wanted, poll.mask),
        .timeout = poll.timeout >= static_cast<std::uint64_t>((latest_request - Simulation::now()).ps)
                       ? Time::never()
                       : time_in(poll.timeout),
        .interval = time_in(std::min<std::uint64_t>(poll.interval, (1_s).ps)),
        .goes_on =
            [&](std::uint64_t value) {
                call.reply.value = value;
                return !call.cut_short;
            },
    };
    if (device.wait_until(condition)) return;
    const bool stalled = call.cut_short == Status::stalled;
    answer_with(call, stalled ? Status::stalled : Status::timed_out, stalled ? lab_.explain_stall() : "");
}

void Service::allocate(Call& call) {
    constexpr std::uint64_t largest = 1ULL << 44;
    constexpr std::uint64_t most_banks = 1024;
    constexpr std::size_t most_buffers = 20'000;
    const Request& request = call.request;
    if (request.count == 0 || request.count > largest || request.address >= most_banks)
        throw InputError(fmt::format("there can be no buffer of {} bytes in bank {}", request.count, request.address));
    if (buffers_.size() == most_buffers) throw InputError(fmt::format("there are {} buffers; free some", most_buffers));
    call.reply.value =
        device_of(call).allocate(static_cast<std::int64_t>(request.count), static_cast<int>(request.address));
    buffers_[{request.device, call.reply.value}] = {request.count, call.peer};
}

void Service::free(const Call& call) {
    Device& device = device_of(call);
    if (buffers_.erase({call.request.device, call.request.address}) == 0)
        throw InputError(fmt::format("no buffer starts at {:#x} on {}", call.request.address, device.metadata().name));
    device.free(call.request.address);
}

void Service::forget(std::uint64_t peer) {
    const auto is_its_own = [peer](const auto& entry) { return entry.second.owner == peer; };
    // Freeing may take time, in which others allocate.
    for (auto found = buffers_.begin(); (found = std::ranges::find_if(buffers_, is_its_own)) != buffers_.end();) {
        const auto [device, address] = found->first;
        buffers_.erase(found);
        devices_[device]->free(address);
    }
}

Device& Service::device_of(const Call& call) const {
    if (call.request.device < devices_.size()) return *devices_[call.request.device];
    throw InputError(
        fmt::format("there is no device {}; the description has {}", call.request.device, devices_.size()));
}

Device& Service::registers_of(const Call& call, std::uint64_t size) const {
    Device& device = device_of(call);
    const Device::Metadata& known = device.metadata();
    const std::uint64_t address = call.request.address;
    if (size == 0 || size > largest_access || size % 4 != 0 || address % 4 != 0)
        throw InputError("registers are accessed in whole words of 4 bytes, and at most 4 KiB at once");
    for (const auto& [name, base] : known.kernels) {
        if (address >= base && size <= known.kernel_range && address - base <= known.kernel_range - size) return device;
    }
    throw InputError(
        fmt::format("no kernel of {} has {} bytes at {:#x}; add the register's offset to its kernel's base", known.name,
                    size, address));
}

Device& Service::buffer_of(const Call& call, std::uint64_t size) const {
    Device& device = device_of(call);
    const std::uint64_t address = call.request.address;
    if (size > largest_body) throw InputError("at most 16 MiB are moved at once; split the transfer");
    if (const auto after = buffers_.upper_bound({call.request.device, address}); after != buffers_.begin()) {
        const auto& [place, buffer] = *std::prev(after);
        if (place.first == call.request.device && size <= buffer.size && address - place.second <= buffer.size - size)
            return device;
    }
    throw InputError(
        fmt::format("{} bytes at {:#x} are not inside one buffer of {}", size, address, device.metadata().name));
}

}  // namespace twinbed::control
