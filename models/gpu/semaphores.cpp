#include "models/gpu/semaphores.h"

namespace twinbed::gpu {
namespace {

// The state follows the record, so that it lands last.
using State = std::array<std::uint8_t, 4>;
constexpr State free_state{};
constexpr State ready_state{1};

}  // namespace

void Semaphores::publish(Time now, pcie::Poster& gpu, std::int64_t number, const Record& record) const {
    std::array<std::uint8_t, record_size + sizeof(State)> bytes{};
    std::ranges::copy(ready_state, std::ranges::copy(record, bytes.begin()).out);
    gpu.post(now, address_of(number), bytes);
}

bool Semaphores::is_ready(std::int64_t number) const {
    State state{};
    memory_.read(address_of(number) + record_size, state);
    return state == ready_state;
}

Semaphores::Record Semaphores::record(std::int64_t number) const {
    Record record{};
    memory_.read(address_of(number), record);
    return record;
}

void Semaphores::free(Time now, std::int64_t number) {
    memory_.store(now, address_of(number) + record_size, free_state);
}

}  // namespace twinbed::gpu
