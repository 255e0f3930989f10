#include "tb/tflite/arena.h"

#include <algorithm>
#include <functional>
#include <map>

namespace twinbed::tflite {
namespace {

/// Bytes that are in use from one layer to another, both included.
struct Lifetime {
    std::int64_t size = 0;
    int first = 0;
    int last = 0;
    std::int64_t offset = 0;
};

/// The largest goes first, and each takes the lowest gap that is free for all its life. Returns the size of all.
std::int64_t place_lifetimes(std::vector<Lifetime>& lifetimes) {
    std::multimap<std::int64_t, Lifetime*, std::greater<>> by_size;
    for (Lifetime& lifetime : lifetimes) by_size.emplace(lifetime.size, &lifetime);
    std::multimap<std::int64_t, const Lifetime*> by_offset;
    std::int64_t end = 0;
    for (const auto& [size, next] : by_size) {
        for (const auto& [offset, placed] : by_offset) {
            if (placed->last < next->first || placed->first > next->last) continue;
            if (next->offset + size <= offset) break;
            next->offset = std::max(next->offset, whole_words(offset + placed->size));
        }
        by_offset.emplace(next->offset, next);
        end = std::max(end, next->offset + size);
    }
    return whole_words(end);
}

}  // namespace

Arena plan_arena(const Model& model, std::span<const std::int64_t> scratch_sizes) {
    const int layers = static_cast<int>(model.operators.size());
    std::vector<Lifetime> lifetimes;
    lifetimes.reserve(2 * scratch_sizes.size() + 1);
    for (int layer = 0; layer < layers; ++layer) lifetimes.push_back({scratch_sizes[layer], layer, layer});

    std::map<int, std::size_t> lifetime_of;  // by tensor
    const auto create = [&](int tensor, int layer) {
        lifetime_of[tensor] = lifetimes.size();
        lifetimes.push_back({model.tensors[tensor].size(), layer, layer});
    };
    create(model.input, 0);
    for (int layer = 0; layer < layers; ++layer) {
        const Operator& op = model.operators[layer];
        for (const int input : op.inputs) {
            if (!model.tensors[input].is_constant()) lifetimes[lifetime_of.at(input)].last = layer;
        }
        if (only_reshapes(op.operation)) {
            lifetime_of[op.output] = lifetime_of.at(op.inputs[0]);
        } else {
            create(op.output, layer);
        }
    }
    for (const int output : model.outputs) lifetimes[lifetime_of.at(output)].last = layers;

    Arena arena{std::vector<std::int64_t>(model.tensors.size()), {}, place_lifetimes(lifetimes)};
    for (const auto& [tensor, lifetime] : lifetime_of) arena.tensors[tensor] = lifetimes[lifetime].offset;
    for (int layer = 0; layer < layers; ++layer) arena.scratch.push_back(lifetimes[layer].offset);
    return arena;
}

}  // namespace twinbed::tflite
