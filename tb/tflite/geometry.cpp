#include "tb/tflite/geometry.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "models/core/error.h"
#include "tb/tflite/flat_table.h"

namespace twinbed::tflite {
namespace {

struct Travel {
    std::int64_t positions;
    std::int64_t pad_before;
};

Travel travel(std::int64_t size, std::int64_t kernel, std::int64_t stride, std::int64_t dilation, bool same) {
    const std::int64_t reach = (kernel - 1) * dilation + 1;
    if (!same) return {size < reach ? 0 : (size - reach) / stride + 1, 0};
    const std::int64_t positions = (size + stride - 1) / stride;
    // Of an odd amount of padding, the larger part goes after the data.
    return {positions, std::max<std::int64_t>((positions - 1) * stride + reach - size, 0) / 2};
}

void check_window_limit(const char* what, Pair pair) {
    if (std::min(pair.y, pair.x) >= 1 && std::max(pair.y, pair.x) <= max_window) return;
    throw InputError(fmt::format("its {} is {}; use 1 to {}", what, describe(pair), max_window));
}

bool ends_with_shape(const Shape& whole, const Shape& end) {
    const auto first = std::ranges::find_if(end, [](std::int64_t dimension) { return dimension != 1; });
    const auto count = end.end() - first;
    return count <= std::ssize(whole) && std::equal(first, end.end(), whole.end() - count);
}

}  // namespace

Window window_of(const Node& node) {
    const Operator& op = node.op();
    const Shape& in = node.in().shape;
    if (in.size() != 4 || (node.has_input(1) && node.in(1).rank() != 4)) refuse_as_damaged();
    if (in[0] != 1) throw InputError(fmt::format("its batch is {}; convert the model with a batch of 1", in[0]));
    const Pair kernel = node.has_input(1) ? Pair{node.in(1).shape[1], node.in(1).shape[2]} : op.pool;
    check_window_limit("window", kernel);
    check_window_limit("stride", op.stride);
    check_window_limit("dilation", op.dilation);
    const Travel y = travel(in[1], kernel.y, op.stride.y, op.dilation.y, op.same_padding);
    const Travel x = travel(in[2], kernel.x, op.stride.x, op.dilation.x, op.same_padding);
    return {{in[1], in[2]}, kernel, {y.positions, x.positions}, {y.pad_before, x.pad_before}};
}

Reduction reduction_of(const Node& node) {
    const int rank = node.in().rank();
    const Numbers<std::int32_t> listed{node.in(1).data};
    if (listed.size() < 1 || listed.size() > max_rank) refuse_as_damaged();
    std::set<int> axes;
    for (int i = 0; i < listed.size(); ++i) {
        if (listed[i] < -rank || listed[i] >= rank) refuse_as_damaged();
        axes.insert((listed[i] + rank) % rank);
    }
    const int first = *axes.begin();
    if (*axes.rbegin() - first + 1 != std::ssize(axes)) {
        throw InputError("its axes are not next to each other; use one MEAN for each");
    }
    const std::span<const std::int64_t> shape = node.in().shape;
    return {product(shape.first(first)), product(shape.subspan(first, axes.size())),
            product(shape.subspan(first + axes.size()))};
}

Addends addends_of(const Node& node) {
    if (ends_with_shape(node.in(0).shape, node.in(1).shape)) return {0, 1};
    if (ends_with_shape(node.in(1).shape, node.in(0).shape)) return {1, 0};
    throw InputError(fmt::format("adding {} to {} is not supported; give one input the last dimensions of the other",
                                 describe(node.in(1).shape), describe(node.in(0).shape)));
}

int channel_axis(const Node& node) { return node.op().operation == Operation::depthwise_conv_2d ? 3 : 0; }

}  // namespace twinbed::tflite
