#include "tb/workloads/stretch.h"

#include "models/core/simulation.h"
#include "platforms/platform.h"
#include "tb/workloads/workload.h"

namespace twinbed {

void Stretch::begin(Lab& lab) {
    start_ = Simulation::now();
    if (resources_.empty()) std::ranges::copy(lab.platform().declared<Resource>(), std::back_inserter(resources_));
    for (const Resource* resource : resources_)
        loads_[resource] = {resource->busy_until(Simulation::now()), resource->followed(), resource->crowded()};
}

void Stretch::end() {
    length_ = Simulation::now() - start_;
    for (auto& [resource, load] : loads_)
        load = {resource->busy_until(Simulation::now()) - load.busy, resource->followed() - load.followed,
                resource->crowded() - load.crowded};
}

/// Work is counted when it is booked, and a little of it may lie beyond the end.
Stretch::Load Stretch::load(const Resource& resource) const {
    const Load& booked = loads_.at(&resource);
    return {std::clamp(booked.busy, Time{}, length_), std::min(booked.followed, length_), booked.crowded};
}

}  // namespace twinbed
