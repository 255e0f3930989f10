#include "models/gpu/gpu.h"

#include <fmt/core.h>

namespace twinbed::gpu {
namespace {

const Models::Add<Gpu> gpu_model{"gpu", "A GPU with SMs, streams, copy engines and BAR1"};

}  // namespace

Gpu::Gpu(const sc_core::sc_module_name& name) : Model(name) { endpoint_.completer.latency = *bar1_latency_; }

void Gpu::wired() { bar1_address_ = endpoint_.root().assign_bar(*bar1_size_); }

std::optional<Buffer> Gpu::try_allocate(std::int64_t size) {
    const std::optional<std::uint64_t> address = allocator_.allocate(size);
    return address ? std::optional(Buffer{&memory_, *address, size}) : std::nullopt;
}

Buffer Gpu::allocate(std::int64_t size, const std::string& what) {
    if (const std::optional<Buffer> buffer = try_allocate(size)) return *buffer;
    throw InputError(
        fmt::format("{} ({}) does not fit in the memory of {}, where {} of {} is taken; use less, or raise {}", what,
                    format_size(size), path(), format_size(allocator_.taken()), format_size(*size_), size_.path()));
}

std::uint64_t Gpu::map(const Buffer& buffer, const std::string& what) {
    if (const auto earlier = mapped_.find(buffer.address); earlier != mapped_.end()) return earlier->second;
    const std::optional<std::uint64_t> offset = bar1_.allocate(buffer.size);
    if (!offset) {
        throw InputError(fmt::format(
            "{} ({}) does not fit in BAR1 of {}, where {} of {} is taken; use less, or raise {}", what,
            format_size(buffer.size), path(), format_size(bar1_.taken()), format_size(*bar1_size_), bar1_size_.path()));
    }
    endpoint_.root().open({bar1_address_ + *offset, buffer.size, &endpoint_, &memory_, buffer.address});
    return mapped_[buffer.address] = bar1_address_ + *offset;
}

void Gpu::free(const Buffer& buffer) { memory_.clear(buffer.address, allocator_.free(buffer.address)); }

Stream& Gpu::stream(const std::string& name) {
    const auto found = std::ranges::find(streams_, name, &Stream::name);
    return found != streams_.end() ? *found : streams_.emplace_back(name, latencies_, engines_, sms_);
}

}  // namespace twinbed::gpu
