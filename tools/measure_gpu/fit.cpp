#include "tools/measure_gpu/fit.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace twinbed::measure_gpu {
namespace {

constexpr int newest_gen = 5;
constexpr int widest = 16;

bool is_modelled(Link link) {
    return link.gen >= 1 && link.gen <= newest_gen && link.lanes <= widest &&
           std::has_single_bit(static_cast<unsigned>(link.lanes));
}

/// Bytes per second after the line code. Headers cost more, but how much depends on settings that are not known here.
double raw_rate(Link link) {
    constexpr std::array<double, newest_gen> transfers{2.5e9, 5e9, 8e9, 16e9, 32e9};
    const double line_code = link.gen <= 2 ? 8.0 / 10 : 128.0 / 130;
    return link.lanes * transfers.at(link.gen - 1) * line_code / 8;
}

}  // namespace

CopyCost fit_copies(const std::vector<Timing>& copies) {
    // Divided by its time, each copy says that overhead * u + slope * v = 1. Otherwise the largest copies would decide
    // the overhead, which is smaller than their noise.
    double uu = 0;
    double uv = 0;
    double vv = 0;
    double sum_u = 0;
    double sum_v = 0;
    for (const Timing& copy : copies) {
        const double u = 1 / copy.time;
        const double v = static_cast<double>(copy.size) / copy.time;
        uu += u * u;
        uv += u * v;
        vv += v * v;
        sum_u += u;
        sum_v += v;
    }
    const double overhead = std::max(0.0, (sum_u * vv - sum_v * uv) / (uu * vv - uv * uv));
    const double rate = vv / (sum_v - overhead * uv);
    if (!std::isfinite(rate) || rate <= 0) {
        throw std::runtime_error("larger copies took no longer than small ones; measure when the GPU is idle");
    }
    return {overhead, rate};
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double sgemm_rate(const Timing& product) { return 2 * std::pow(product.size, 3) / product.time; }

std::optional<int> lanes_per_sm(int major, int minor) {
    if (major > 12) return std::nullopt;
    if (major == 3) return 192;
    const bool narrow = major == 7 || (minor == 0 && (major == 6 || major == 8));
    return narrow ? 64 : 128;
}

Link choose_link(std::optional<Link> reported, double rate) {
    if (reported && is_modelled(*reported) && raw_rate(*reported) >= rate) return *reported;
    Link link{1, widest};
    while (link.gen < newest_gen && raw_rate(link) < rate) ++link.gen;
    return link;
}

}  // namespace twinbed::measure_gpu
