#include "tb/tflite/offload.h"

#include <algorithm>

#include <fmt/core.h>

namespace twinbed::tflite {

std::string why_on_cpu(const Node& node, const Target& target) {
    if (target.accelerator == Accelerator::none) return "there is no accelerator";
    const Operator& op = node.op();
    const Type type = target.accelerator == Accelerator::vanilla ? Type::float32 : Type::int8;
    if (node.in().type != type) {
        return fmt::format("it is {}, and the accelerator computes {}", describe(node.in().type), describe(type));
    }
    if (op.operation == Operation::depthwise_conv_2d) return "it is depthwise";
    if (op.stride != Pair{1, 1}) return "its stride is " + describe(op.stride);
    if (op.dilation != Pair{1, 1}) return "its dilation is " + describe(op.dilation);
    if (std::ranges::count(target.kept_on_cpu, node.index) > 0) return "it is kept there on request";
    return "";
}

// The accelerators pad by half the kernel, rounded down, before the data. Where the layer pads less, its output begins
// later in theirs. With SAME and an even kernel it then also ends later, so the job gets one more row or column.
Job job_for(const Window& window) {
    const Pair first{window.kernel.y / 2 - window.pad_before.y, window.kernel.x / 2 - window.pad_before.x};
    return {{std::max(window.in.y, first.y + window.out.y), std::max(window.in.x, first.x + window.out.x)}, first};
}

}  // namespace twinbed::tflite
