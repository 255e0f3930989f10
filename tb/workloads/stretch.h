#pragma once

#include <map>

#include "models/core/resource.h"

namespace twinbed {

class Lab;

/// What each resource of the platform does between two moments of a run.
class Stretch {
public:
    struct Load {
        Time busy;
        Time followed;
        Time crowded;
    };

    void begin(Lab& lab);
    void end();

    /// It is 0 until the stretch has ended.
    Time length() const { return length_; }

    /// In the platform's order.
    const std::vector<const Resource*>& resources() const { return resources_; }
    Load load(const Resource& resource) const;

private:
    Time start_;
    Time length_;
    std::vector<const Resource*> resources_;
    std::map<const Resource*, Load> loads_;
};

}  // namespace twinbed
