#include "platforms/lanes.h"

#include <algorithm>

#include "models/core/model.h"

namespace twinbed {
namespace {

using Touching = std::map<const Model*, std::vector<const Model*>>;

bool is_border(const Model& hub, const Model& cable) {
    return hub.input_delay() > Time{} && cable.output_delay() > Time{};
}

Touching find_touching(const std::vector<Model*>& models,
                       const std::vector<std::pair<std::string, std::string>>& neighbours) {
    std::map<std::string, const Model*> by_path;
    for (const Model* model : models) by_path[model->path()] = model;
    Touching touching;
    for (const auto& paths : neighbours) {
        const Model* one = by_path.at(paths.first);
        const Model* other = by_path.at(paths.second);
        if (is_border(*one, *other) || is_border(*other, *one)) continue;
        touching[one].push_back(other);
        touching[other].push_back(one);
    }
    return touching;
}

/// Gives a lane to a model that has none yet, and to all that it reaches. Returns whether it did.
bool spread_lane(std::size_t lane, const Model* start, Touching& touching, LanePlan& plan) {
    if (!plan.lanes.emplace(start->path(), lane).second) return false;
    for (std::vector<const Model*> reached{start}; !reached.empty();) {
        const std::vector<const Model*>& around = touching[reached.back()];
        reached.pop_back();
        for (const Model* model : around) {
            if (plan.lanes.emplace(model->path(), lane).second) reached.push_back(model);
        }
    }
    return true;
}

}  // namespace

LanePlan find_lanes(const std::vector<Model*>& models,
                    const std::vector<std::pair<std::string, std::string>>& neighbours) {
    std::vector<Model*> hub = models;
    std::erase_if(hub, [](const Model* model) { return model->input_delay() == Time{}; });
    if (hub.empty()) return {};
    Touching touching = find_touching(models, neighbours);
    LanePlan plan{{}, std::ranges::min(hub, {}, &Model::input_delay)->input_delay()};
    for (const Model* model : hub) spread_lane(0, model, touching, plan);
    for (std::size_t lane = 1; const Model* model : models) lane += spread_lane(lane, model, touching, plan) ? 1 : 0;
    return plan;
}

}  // namespace twinbed
