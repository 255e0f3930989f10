#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace twinbed::nvme {

/// The runs of consecutive addresses that the firmware has seen lately, each with a State.
template <class State>
class Streams {
public:
    Streams() { ends_.fill(-1); }

    struct Found {
        State& state;
        bool continues;  ///< or else the state is that of a stream which has been forgotten
    };

    /// Notes a command.
    Found follow(std::int64_t offset, std::int64_t size) {
        std::size_t place = std::ranges::find(ends_, offset) - ends_.begin();
        const bool continues = place < count;
        if (!continues) place = make_room();
        ends_[place] = offset + size;
        in_use_[place] = continues;
        return {states_[place], continues};
    }

    bool has(const State& state) const { return std::ranges::find(states_, state) != states_.end(); }

private:
    static constexpr std::size_t count = 32;

    /// A stream that has gone on gets a second chance, so that random commands do not push it out.
    std::size_t make_room() {
        while (std::exchange(in_use_[++hand_ % count], false)) continue;
        return hand_ % count;
    }

    std::array<std::int64_t, count> ends_{};
    std::array<bool, count> in_use_{};
    std::array<State, count> states_{};
    std::size_t hand_ = 0;
};

}  // namespace twinbed::nvme
