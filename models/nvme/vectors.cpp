#include "models/nvme/vectors.h"

#include "models/core/quantity.h"

namespace twinbed::nvme {
namespace {

constexpr int vector_size = 16;

std::uint64_t pending_bit(std::size_t vector) { return std::uint64_t{1} << vector % 64; }

}  // namespace

Vectors::Vectors(RegisterBank& bank, int count, std::function<void(Time, int)> unmasked)
    : unmasked_(std::move(unmasked)),
      address_(bank, table_offset, "MSIX_ADDRESS", "Where a vector's message goes",
               {.bits = 64, .count = count, .stride = vector_size}),
      data_(bank, table_offset + 8, "MSIX_DATA", "The message", {.count = count, .stride = vector_size}),
      control_(bank, table_offset + 12, "MSIX_MASK", "1 keeps the vector pending",
               {.bits = 1,
                .reset = 1,
                .count = count,
                .stride = vector_size,
                .element_written = [this](Time now, std::size_t vector,
                                          std::uint64_t masked) { write_control(now, vector, masked); }}),
      pending_(bank, pending_offset, "MSIX_PENDING", "A bit for each vector",
               {.access = Register::Access::read_only, .bits = 64, .count = static_cast<int>(divide_up(count, 64))}) {}

std::optional<Vectors::Message> Vectors::raise(int vector) {
    if (control_[vector] == 0) return Message{address_[vector], static_cast<std::uint32_t>(data_[vector])};
    pending_[vector / 64] |= pending_bit(vector);
    return std::nullopt;
}

void Vectors::forget_pending() {
    for (int word = 0; word < pending_.spec().count; ++word) pending_[word] = 0;
}

void Vectors::write_control(Time now, std::size_t vector, std::uint64_t masked) {
    if (masked != 0 || (pending_[vector / 64] & pending_bit(vector)) == 0) return;
    pending_[vector / 64] &= ~pending_bit(vector);
    unmasked_(now, static_cast<int>(vector));
}

}  // namespace twinbed::nvme
