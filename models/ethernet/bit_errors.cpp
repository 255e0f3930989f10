#include "models/ethernet/bit_errors.h"

#include "models/ethernet/headers.h"

namespace twinbed::ethernet {
namespace {

constexpr int codeword_symbols = 528;
constexpr int symbol_bits = 10;
constexpr int correctable_symbols = 7;
constexpr double codeword_data_bits = 5120;

/// The chance of at least one in `trials`, without the rounding of 1 - (1 - p)^n for small p.
double any_of(double trials, double chance) { return -std::expm1(trials * std::log1p(-chance)); }

void flip(PacketData& frame, std::int64_t bit) {
    if (bit / 8 < frame.size()) frame.data()[bit / 8] ^= 1U << (bit % 8);
}

}  // namespace

double uncorrectable_chance(double bit_error_rate) {
    if (bit_error_rate == 0) return 0;
    const double bad_symbol = any_of(symbol_bits, bit_error_rate);
    double log_term = codeword_symbols * std::log1p(-bad_symbol);  // of the binomial distribution, at 0
    double sum = 0;
    for (int bad = 1; bad <= codeword_symbols; ++bad) {
        log_term += std::log((codeword_symbols - bad + 1.0) / bad * bad_symbol / (1 - bad_symbol));
        if (bad > correctable_symbols) sum += std::exp(log_term);
    }
    return std::fmin(sum, 1);
}

void BitErrors::configure(double rate, bool fec) {
    rate_ = rate;
    fec_ = fec;
    codeword_failure_ = fec ? uncorrectable_chance(rate) : 0;
}

bool BitErrors::strike(PacketData& frame) {
    const std::int64_t bits = 8 * (frame.size() + frame::fcs_size);
    if (fec_) {
        const double codewords_touched = 1 + static_cast<double>(bits) / codeword_data_bits;
        if (!random_.happens(any_of(codewords_touched, codeword_failure_))) return false;
        flip(frame, random_.below(bits));
        return true;
    }
    // The good bits between two errors are geometrically distributed, so one draw serves for all of them.
    const auto good_bits = [&] {
        const double count = std::log1p(-random_.uniform()) / std::log1p(-rate_);
        return static_cast<std::int64_t>(std::fmin(count, static_cast<double>(bits)));
    };
    bool hit = false;
    for (std::int64_t bit = good_bits(); bit < bits; bit += 1 + good_bits()) {
        flip(frame, bit);
        hit = true;
    }
    return hit;
}

}  // namespace twinbed::ethernet
