#pragma once

#include "models/core/counter.h"
#include "models/core/packet.h"

// Every packet starts at a Source and ends at a Sink or a Drop. The run checks that the three add up.

namespace twinbed {

/// How long applications' packets have spent in one block, on their way to one of its exits.
class Hop : public Declaration {
public:
    Hop(Scope* scope, std::string name) : Declaration(scope, std::move(name), "") {}

    [[gnu::cold]] void pass(PacketData& packet, Time leaves);

    /// How many were timed.
    std::int64_t packets() const { return packets_; }
    Time first_time() const { return first_time_; }
    double mean_seconds() const { return total_ / weight_; }
    double mean_waiting_seconds() const { return waiting_ / weight_; }

private:
    std::int64_t packets_ = 0;
    Time first_time_;
    double weight_ = 0;
    double waiting_ = 0;
    double total_ = 0;
};

class Source : public Counter {
public:
    enum class Kind { control, payload };

    Source(Scope* scope, std::string name, std::string doc, Kind kind = Kind::control)
        : Counter(scope, std::move(name), std::move(doc)), payload_(kind == Kind::payload) {}

    /// The bytes are the caller's to fill.
    Packet make(Time now, std::int64_t size) {
        ++*this;
        Packet packet(size, true);
        packet->payload = payload_;
        packet->unsampled = unsampled_;
        packet->arrived = packet->taken = now;
        if (**this == next_watched_ && payload_) [[unlikely]]
            watch_packet(*packet);
        return packet;
    }

    /// Its packets belong to the job whose critical path is being followed. Only before the run.
    void follow() { followed_ = true; }

    /// A stream begins. If it `may_be_skipped`, ever fewer of its packets are timed, in bursts, whether it is or not.
    void begin_stream(bool may_be_skipped);

    void show(Snapshot& snapshot) override;

    Packet copy(const PacketData& original) {
        Packet packet = make({}, original.size());
        static_cast<Sideband&>(*packet) = original;
        __builtin_memcpy(packet->data(), original.data(), original.size());
        return packet;
    }

private:
    [[gnu::cold]] void watch_packet(PacketData& packet);
    void plan_burst();

    bool payload_;
    bool followed_ = false;
    std::int64_t next_watched_ = 1;
    bool unsampled_ = false;
    float weight_ = 1;  // of the next timed packet
    std::int64_t stream_start_ = no_cycle;
    int left_in_burst_ = 0;
};

class Sink : public Counter {
public:
    Sink(Scope* scope, const std::string& name, std::string doc)
        : Counter(scope, name, std::move(doc)), hop_(scope, name) {}

    void deliver(Packet packet) {
        if (!packet->last()) return;
        ++*this;
        if (packet->watched) [[unlikely]]
            hop_.pass(*packet, packet->taken);
    }

private:
    Hop hop_;
};

/// A reason for which a model loses packets: a counter named `drop_<code>`, and a finding.
class Drop : public Counter {
public:
    Drop(Scope* scope, const std::string& code, const std::string& doc);

    /// For hardware that has its own name for the counter.
    Drop(Scope* scope, std::string counter, const std::string& code, const std::string& doc);

    template <class Explain>
    [[gnu::cold, gnu::noinline]] void operator()(Time now, Packet packet, Explain&& explain) {
        if (!packet->last()) return;
        ++*this;
        finding_.raise(now, explain);
    }

    Finding& finding() { return finding_; }

private:
    Finding finding_;
};

}  // namespace twinbed
