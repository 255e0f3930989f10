#pragma once

#include "models/core/stream.h"
#include "models/pcie/capacity.h"

namespace twinbed::pcie {

class Channel;

/// Shares the capacities of one tree out among the channels that have a transfer under way. Each moves as many bytes a
/// second as the others, or what it can if that is less: max-min fairness, which a round robin of TLPs comes to.
/// The rates change only when a transfer starts or ends, so those are its only events, however long it is.
class Sharing final : public Block {
public:
    explicit Sharing(Scope* scope) : Block(scope) { shares_state(); }

    /// Runs `change`, which alters the rate of a capacity or the set of channels, and shares out anew.
    template <class Change>
    void change(Time now, Change change) {
        advance(now);
        change();
        if (!ending_) plan();
    }

    /// Counts the transfers under way into the loads, which otherwise waits until they end.
    void book(Time now);

    void add(Time now, Channel& channel) {
        change(now, [&] { active_.push_back(&channel); });
    }

private:
    void advance(Time now);
    void plan();
    void find_rivals();
    void share_fairly();
    void end_transfers(Cycle now);

    std::vector<Channel*> active_;
    std::vector<Channel*> open_;   // whose rate is not settled yet
    std::vector<Channel*> ended_;  // at this instant
    Time present_;
    bool ending_ = false;
    Timer timer_{this, picosecond_clock, calls<&Sharing::end_transfers>};
};

}  // namespace twinbed::pcie
