#pragma once

#include <cstdint>
#include <vector>

namespace twinbed::mcu {

/// A convolution with a stride of 1, whose output is as large as its input. The input is [IC][IH][IW], the weights are
/// [OC][IC][KH][KW], and the output is [OC][IH][IW]. An even kernel has its larger padding before the data.
struct Convolution {
    std::int64_t oc;
    std::int64_t iw;
    std::int64_t ih;
    std::int64_t ic;
    std::int64_t kh;
    std::int64_t kw;

    std::int64_t inputs() const { return ic * ih * iw; }
    std::int64_t weights() const { return oc * ic * kh * kw; }
    std::int64_t outputs() const { return oc * ih * iw; }
    std::int64_t macs() const { return weights() * ih * iw; }

    /// Adds each term to the output, in the order of the weights. Words wrap round.
    void accumulate(const std::vector<float>& input, const std::vector<float>& kernel,
                    std::vector<float>& output) const;
    void accumulate(const std::vector<std::uint32_t>& input, const std::vector<std::uint32_t>& kernel,
                    std::vector<std::uint32_t>& output) const;
};

}  // namespace twinbed::mcu
