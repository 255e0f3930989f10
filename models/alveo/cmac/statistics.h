#pragma once

#include <array>

#include "models/alveo/kernel.h"

namespace twinbed::alveo {

/// The CMAC's statistics of one direction. Software sees a snapshot, which a tick takes.
class CmacStatistics : public Scope {
public:
    /// Frames longer than this, with their FCS, are cut short when they are received.
    static constexpr std::int64_t longest_frame = 9600;

    enum class Direction { tx, rx };
    CmacStatistics(Scope* cmac, KernelRegisters& registers, std::uint32_t base, Direction direction);

    /// `size` includes the FCS.
    void count(std::int64_t size, bool bad_fcs) {
        ++packets_;
        bytes_ += size;
        if (size != usual_size_ || bad_fcs) [[unlikely]]
            return count_unusual(size, bad_fcs);
        ++usual_count_;
    }

    /// Makes the counts since the last tick readable, and starts again from 0.
    void tick();

    void show(Snapshot& snapshot);

private:
    enum Index {
        packets,
        good_packets,
        bytes,
        good_bytes,
        first_size_class,
        large = first_size_class + 12,
        small,
        undersize,
        fragmented,
        oversize,
        too_long,
        jabber,
        bad_fcs_any,
        bad_fcs_sized,
        never,
        index_count
    };

    void count_unusual(std::int64_t size, bool bad_fcs);
    void classify(std::int64_t size, bool bad_fcs, std::int64_t count);

    Counter packets_;
    Counter bytes_;
    // A run of good frames of one size is sorted into the counts only when it ends.
    std::int64_t usual_size_ = 0;
    std::int64_t usual_count_ = 0;
    std::array<std::int64_t, index_count> live_{};
    std::array<std::int64_t, index_count> snapshot_{};
};

}  // namespace twinbed::alveo
