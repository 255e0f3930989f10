#pragma once

#include <cstdint>

#include "models/core/probe.h"

namespace twinbed {

/// A number in the result's `counters`. It runs from the start of the run, whatever software clears.
class Counter : public Declaration {
public:
    using Declaration::Declaration;

    std::int64_t operator*() const { return value_; }
    void operator++() { ++value_; }
    void operator+=(std::int64_t amount) { value_ += amount; }
    void show(Snapshot& snapshot) override;

protected:
    std::int64_t value_ = 0;
};

/// Something that went wrong in the simulated system, as it would on the hardware. Its name is a stable code.
class Finding : public Declaration {
public:
    Finding(Scope* scope, std::string code, std::string doc);

    /// `explain` returns a sentence that names the cause and the remedy. Only the first occurrence calls it.
    template <class Explain>
    [[gnu::cold, gnu::noinline]] void raise(Time time, Explain&& explain) {
        ++count_;
        occurrences_.add(time, 1);
        if (time >= first_time_) return;
        first_time_ = time;
        message_ = explain();
    }

    std::int64_t count() const { return count_; }
    Time first_time() const { return first_time_; }
    const std::string& message() const { return message_; }
    void show(Snapshot& snapshot) override;

private:
    std::int64_t count_ = 0;
    Time first_time_ = Time::never();
    std::string message_;
    Probe occurrences_;
};

}  // namespace twinbed
