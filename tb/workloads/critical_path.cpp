#include "tb/workloads/critical_path.h"

#include "models/core/simulation.h"

namespace twinbed {
namespace {

using Leg = CriticalPath::Leg;

/// Of the resources that carried a fair part of the job's data, the busiest. Where several were about as busy, the one
/// that did most for the job, because others may only have filled what it left of the rest.
const Resource* find_limit(const Stretch& stretch, const std::string& apart) {
    // Below both of these parts, it carried only requests and the like.
    constexpr std::int64_t part_of_greatest = 20;
    constexpr std::int64_t part_of_stage = 1000;
    constexpr double about_as_busy = 0.95;
    std::vector<const Resource*> used = stretch.resources();
    std::erase_if(used, [&](const Resource* one) { return one->place() == apart; });
    const auto followed = [&](const Resource* one) { return stretch.load(*one).followed; };
    const auto busy = [&](const Resource* one) { return stretch.load(*one).busy.seconds(); };
    const Time most = used.empty() ? Time{} : followed(std::ranges::max(used, {}, followed));
    if (most == Time{}) return nullptr;
    std::erase_if(used, [&](const Resource* one) {
        return followed(one) * part_of_greatest < most && followed(one) * part_of_stage < stretch.length();
    });
    const double busiest = busy(std::ranges::max(used, {}, busy));
    std::erase_if(used, [&](const Resource* one) { return busy(one) < about_as_busy * busiest; });
    return std::ranges::max(used, {}, followed);
}

std::string without_number(const std::string& name) { return name.substr(0, name.find_last_not_of("0123456789") + 1); }

bool are_alike(const Resource* one, const Resource* other) {
    return one == other || (one && other && without_number(one->path()) == without_number(other->path()));
}

void add_to(Leg& sum, const Leg& leg) {
    sum.varies |= leg.varies || leg.resource != sum.resource;
    sum.service += leg.service;
    sum.waiting += leg.waiting;
    sum.rest += leg.rest;
}

}  // namespace

std::string Leg::resource_name() const {
    if (!resource) return "";
    return varies ? without_number(resource->name()) + "*" : resource->name();
}
void CriticalPath::enter(Lab& lab, const char* stage, std::string apart) {
    end_stage();
    apart_ = std::move(apart);
    stage_ = stage;
    track_.begin(Simulation::now(), stage);
    stretch_.begin(lab);
}

void CriticalPath::end_stage() {
    if (!stage_) return;
    stretch_.end();
    Leg& leg = open_.emplace_back(Leg{std::exchange(stage_, nullptr), find_limit(stretch_, apart_)});
    const Stretch::Load load = leg.resource ? stretch_.load(*leg.resource) : Stretch::Load{};
    leg.service = std::min(load.followed, load.busy);
    leg.waiting = load.busy - leg.service;
    leg.rest = stretch_.length() - load.busy;
}

void CriticalPath::end_job(bool completed) {
    end_stage();
    track_.end(Simulation::now());
    const std::vector<Leg> job = std::exchange(open_, {});
    if (!completed) return;
    ++jobs_;
    auto place = legs_.begin();
    for (const Leg& leg : job) {
        const auto same = std::ranges::find_if(legs_, [&](const Leg& known) {
            return known.stage == leg.stage && are_alike(known.resource, leg.resource);
        });
        place = same != legs_.end() ? same : legs_.insert(place, {leg.stage, leg.resource});
        add_to(*place++, leg);
    }
}

Leg CriticalPath::greatest(Time (*measure)(const Leg&)) const {
    Leg best;
    for (const Leg& one : legs_) {
        Leg sum{"", one.resource};
        for (const Leg& leg : legs_) {
            if (one.resource && are_alike(leg.resource, one.resource)) add_to(sum, leg);
        }
        if (measure(sum) > measure(best)) best = sum;
    }
    return best;
}

}  // namespace twinbed
