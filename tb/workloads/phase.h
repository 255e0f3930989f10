#pragma once

#include <map>

#include "models/core/resource.h"

namespace twinbed {

class Lab;

/// A stretch of a workload that has a bottleneck of its own.
class Phase : public Declaration {
public:
    Phase(Scope* scope, std::string name) : Declaration(scope, std::move(name), "") {}

    void begin(Lab& lab);
    void end();

    /// It is 0 until the phase has ended.
    Time length() const { return length_; }
    double utilization(const Resource& resource) const;

    /// The part of the time in which several jobs were held back by sharing the resource.
    double crowding(const Resource& resource) const {
        return loads_.at(&resource).crowded.seconds() / length_.seconds();
    }

    /// Whether its bottleneck stands for the whole run's.
    bool is_headline = false;

private:
    struct Load {
        Time busy;
        Time crowded;
    };

    Time start_;
    Time length_;
    std::map<const Resource*, Load> loads_;
};

}  // namespace twinbed
