#include "tb/workloads/gpu/runtime.h"

#include <fmt/core.h>

namespace twinbed::gpu {

Runtime::Runtime(Thread& thread, Gpu& gpu, const std::string& stream_name)
    : thread_(thread),
      gpu_(gpu),
      stream_(gpu.stream(stream_name.empty() ? thread.name() : stream_name)),
      staging_(thread.machine().allocate(2 * piece_size, host::Machine::Pages::pinned)) {}

std::int64_t Runtime::queue(const Copy& copy) {
    thread_.work("queue a copy", *gpu_.latencies().call);
    if (!thread_.stopping()) latest_ = stream_.copy(Simulation::now(), copy);
    return latest_;
}

bool Runtime::wait_for(std::int64_t operation) {
    const auto explain = [&] {
        return fmt::format("waits for '{}' in the stream '{}' of {}", stream_.present(), stream_.name, gpu_.path());
    };
    if (!thread_.wait({"synchronize", &stream_.progressed, [&] { return stream_.completed() >= operation; }, explain}))
        return false;
    // It may have been woken for something else, before the news of this could have come.
    last_end_ = stream_.end_of(operation);
    if (operation > 0) thread_.pause("synchronize", last_end_ + *gpu_.latencies().sync - Simulation::now());
    return !thread_.stopping();
}

void Runtime::copy(Copy::Direction direction, std::uint64_t device_address, std::uint64_t host_address,
                   std::int64_t size) {
    const Copy whole{direction, device_address, host_address, size};
    if (thread_.machine().is_pinned(host_address, size)) {
        queue(whole);
        return;
    }

    if (direction == Copy::Direction::to_device) {
        upload_pageable(whole);
    } else {
        download_pageable(whole);
    }
    synchronize();
}

void Runtime::copy_on_host(std::uint64_t to, std::uint64_t from, std::int64_t size) {
    host::Machine& machine = thread_.machine();
    thread_.work("stage a copy", machine.copy_time(size));
    machine.memory().copy(to, machine.memory(), from, size);
}

// Both use two staging buffers in turn, so that the thread copies one while the engine moves the other.

void Runtime::upload_pageable(const Copy& whole) {
    std::array<std::int64_t, 2> users{};
    for (std::int64_t done = 0; done < whole.size; done += piece_size) {
        const std::int64_t turn = done / piece_size % 2;
        const Copy piece{whole.direction, whole.device_address + done, staging_ + turn * piece_size,
                         std::min(piece_size, whole.size - done)};
        if (!wait_for(users[turn])) return;
        copy_on_host(piece.bus_address, whole.bus_address + done, piece.size);
        users[turn] = queue(piece);
    }
}

void Runtime::download_pageable(const Copy& whole) {
    const auto piece_at = [&](std::int64_t done) {
        return Copy{whole.direction, whole.device_address + done, staging_ + done % (2 * piece_size),
                    std::min(piece_size, whole.size - done)};
    };
    std::int64_t next = queue(piece_at(0));
    for (std::int64_t done = 0; done < whole.size; done += piece_size) {
        const std::int64_t present = next;
        if (done + piece_size < whole.size) next = queue(piece_at(done + piece_size));
        if (!wait_for(present)) return;
        copy_on_host(whole.bus_address + done, piece_at(done).bus_address, piece_at(done).size);
    }
}

}  // namespace twinbed::gpu
