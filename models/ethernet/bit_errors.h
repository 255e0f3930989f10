#pragma once

#include "models/core/packet.h"
#include "models/core/random.h"

namespace twinbed::ethernet {

/// The chance that a codeword of RS(528, 514) has more bad symbols than the 7 that it can correct.
double uncorrectable_chance(double bit_error_rate);

/// Damages frames as a line with independent bit errors does.
class BitErrors {
public:
    explicit BitErrors(std::string_view name) : random_(name) {}

    void configure(double rate, bool fec);
    bool possible() const { return rate_ > 0; }

    /// Flips bits of the frame. Returns whether it, or its FCS, was hit.
    bool strike(PacketData& frame);

private:
    Random random_;
    double rate_ = 0;
    bool fec_ = false;
    double codeword_failure_ = 0;
};

}  // namespace twinbed::ethernet
