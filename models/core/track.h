#pragma once

#include <string_view>

#include "models/core/probe.h"

namespace twinbed {

/// A signal that shows by name what one thread, stream or block is doing. Its spans do not overlap.
class Track : public Probe {
public:
    /// A waveform shows this many letters of a label.
    static constexpr int letters = 16;

    Track(Scope* scope, std::string name, std::string doc)
        : Probe(scope, std::move(name), 8 * letters, std::move(doc)) {}

    void begin(Time time, std::string_view label) {
        if (recorded()) [[unlikely]]
            set(time, next_value(label));
    }

    void end(Time time) const { set(time, 0); }

    void span(Time from, Time to, std::string_view label) {
        begin(from, label);
        end(to);
    }

    /// The label of a value that the signal has had. It is empty for 0.
    std::string_view label_of(std::int64_t value) const;

private:
    std::int64_t next_value(std::string_view label);

    std::vector<std::string> labels_;
    std::int64_t spans_ = 0;
};

}  // namespace twinbed
