#pragma once

#include "tb/workloads/stretch.h"

namespace twinbed {

/// A stretch of a workload that has a bottleneck of its own in the result.
class Phase : public Declaration, public Stretch {
public:
    Phase(Scope* scope, std::string name) : Declaration(scope, std::move(name), "") {}

    double utilization(const Resource& resource) const { return load(resource).busy.seconds() / length().seconds(); }

    /// The part of the time in which several jobs were held back by sharing the resource.
    double crowding(const Resource& resource) const { return load(resource).crowded.seconds() / length().seconds(); }

    /// Whether its bottleneck stands for the whole run's.
    bool is_headline = false;
};

}  // namespace twinbed
