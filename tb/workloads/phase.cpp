#include "tb/workloads/phase.h"

#include "models/core/model.h"
#include "models/core/simulation.h"
#include "tb/workloads/workload.h"

namespace twinbed {

void Phase::begin(Lab& lab) {
    start_ = Simulation::now();
    for (const Model* model : lab.models<Model>("*")) {
        for (const Resource* resource : model->declared<Resource>())
            loads_[resource] = {resource->busy(), resource->crowded()};
    }
}

void Phase::end() {
    length_ = Simulation::now() - start_;
    for (auto& [resource, load] : loads_) load = {resource->busy() - load.busy, resource->crowded() - load.crowded};
}

double Phase::utilization(const Resource& resource) const {
    // Work is counted when it is booked, and a little of it may lie beyond the end.
    return std::min(loads_.at(&resource).busy.seconds() / length_.seconds(), 1.0);
}

}  // namespace twinbed
