#pragma once

#include <cstdint>
#include <span>

#include "models/core/scope.h"
#include "models/core/time.h"

namespace twinbed {

/// Receives the changes of probes. They may lie in the future and come in any order.
class ProbeSink {
public:
    virtual ~ProbeSink() = default;
    virtual void change(int signal, Time time, std::int64_t value, bool relative) = 0;
};

/// A signal in the waveform. It costs one branch while nobody records it.
class Probe : public Declaration {
public:
    Probe(Scope* scope, std::string name, int bits, std::string doc)
        : Declaration(scope, std::move(name), std::move(doc)), bits_(bits) {}

    /// Whether any probe is recorded. Guards the work of computing what to record.
    static bool any_recorded() { return any_recorded_; }

    bool recorded() const { return sink_ != nullptr; }
    int bits() const { return bits_; }

    /// The value last set, with which a recording that begins late starts.
    std::int64_t latest() const { return latest_; }

    void set(Time time, std::int64_t value) const {
        latest_ = value;
        if (sink_) [[unlikely]]
            sink_->change(signal_, time, value, false);
    }

    void add(Time time, std::int64_t amount) const {
        if (sink_) [[unlikely]]
            sink_->change(signal_, time, amount, true);
    }

    /// Raises the signal by `amount` for a while.
    [[gnu::cold, gnu::noinline]] void pulse(Time from, Time to, std::int64_t amount = 1) const {
        add(from, amount);
        add(to, -amount);
    }

    void record_to(ProbeSink& sink, int signal) {
        sink_ = &sink;
        signal_ = signal;
        any_recorded_ = true;
    }

    /// All probes stop together.
    void stop_recording() {
        sink_ = nullptr;
        any_recorded_ = false;
    }

private:
    static inline bool any_recorded_ = false;
    ProbeSink* sink_ = nullptr;
    int signal_ = 0;
    mutable std::int64_t latest_ = 0;
    int bits_;
};

/// Receives captured frames, under the same terms as a ProbeSink.
class CaptureSink {
public:
    virtual ~CaptureSink() = default;
    virtual void frame(Time time, int direction, std::span<const std::uint8_t> bytes) = 0;
};

/// A point at which Ethernet frames can be captured.
class Capture : public Declaration {
public:
    using Declaration::Declaration;

    bool recorded() const { return sink_ != nullptr; }

    /// Only while it is recorded.
    void frame(Time time, int direction, std::span<const std::uint8_t> bytes) const {
        sink_->frame(time, direction, bytes);
    }

    void record_to(CaptureSink& sink) { sink_ = &sink; }
    void stop_recording() { sink_ = nullptr; }

private:
    CaptureSink* sink_ = nullptr;
};

}  // namespace twinbed
