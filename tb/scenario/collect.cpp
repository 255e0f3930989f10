#include "tb/scenario/collect.h"

#include "models/core/model.h"
#include "models/core/stream.h"
#include "tb/scenario/steps.h"
#include "tb/workloads/critical_path.h"
#include "tb/workloads/phase.h"

namespace twinbed {
namespace {

template <class Kind>
std::int64_t total(const Platform& platform) {
    std::int64_t sum = 0;
    for (const Kind* counter : platform.declared<Kind>()) sum += **counter;
    return sum;
}

Result::Frames count_frames(const Platform& platform) {
    Result::Frames frames{
        total<Source>(platform), total<Sink>(platform), Packet::in_flight(), total<Drop>(platform), {}, {}};
    for (Drop* drop : platform.declared<Drop>()) {
        if (**drop > 0) frames.drops.push_back({drop->place(), drop->finding().name(), **drop});
    }
    return frames;
}

void check_frames(Result& result) {
    if (const Result::Frames& frames = result.frames; !frames.add_up()) {
        result.findings.push_back({"frames-unaccounted", "sim", result.simulated_time, 1,
                                   "The frames do not add up. A model has let a packet go without a Sink or a Drop; "
                                   "its author must add one."});
    }
}

/// The bottleneck comes first.
std::vector<Result::Load> rank(const std::vector<Resource*>& used,
                               const std::function<double(const Resource&)>& utilization) {
    std::vector<Result::Load> loads;
    loads.reserve(used.size());
    for (const Resource* resource : used)
        loads.push_back({resource->place(), resource->name(), utilization(*resource), resource->frames_lost()});
    std::ranges::stable_sort(loads, std::greater(),
                             [](const Result::Load& load) { return std::pair(load.frames_lost, load.utilization); });
    return loads;
}

/// Load is measured from the first use of the busiest resource to its last, so a timeout at the end dilutes nothing.
/// It is measured over the whole of the jobs if that is longer, and over a workload's headline phase if it has one.
void collect_loads(const Platform& platform, const Steps& steps, Result& result) {
    std::vector<Resource*> used = platform.declared<Resource>();
    std::erase_if(used, [](const Resource* resource) { return resource->busy() == Time{}; });
    if (used.empty()) return;
    const Resource& busiest = *std::ranges::max(used, {}, &Resource::busy);
    Time period = std::max(busiest.last_use() - busiest.first_use(), busiest.busy());
    for (const WorkingTime* jobs : steps.declared<WorkingTime>()) period = std::max(period, jobs->total());
    result.loads = rank(used, [&](const Resource& resource) { return resource.busy().seconds() / period.seconds(); });
    for (const Phase* phase : steps.declared<Phase>()) {
        if (phase->length() == Time{}) continue;
        const std::vector<Result::Load> loads =
            rank(used, [&](const Resource& resource) { return phase->utilization(resource); });
        result.phases.push_back({phase->name(), phase->length(), loads.front()});
        if (phase->is_headline) result.loads = loads;
    }
}

/// What has most of a job's time is its bottleneck, however busy others keep another resource.
void collect_critical_paths(const Platform& platform, Result& result) {
    for (const CriticalPath* path : platform.declared<CriticalPath>()) {
        const auto mean = [&](Time time) { return time.seconds() / static_cast<double>(path->jobs()); };
        for (const CriticalPath::Leg& leg : path->legs()) {
            result.critical_path.push_back({leg.stage, leg.resource ? leg.resource->place() : "", leg.resource_name(),
                                            mean(leg.service), mean(leg.waiting), mean(leg.rest)});
        }
        const Resource* first =
            path->greatest([](const CriticalPath::Leg& leg) { return leg.service + leg.waiting; }).resource;
        std::stable_partition(result.loads.begin(), result.loads.end(), [&](const Result::Load& load) {
            return first && load.where == first->place() && load.resource == first->name();
        });
    }
}
void collect_hops(const Platform& platform, Result& result) {
    std::vector<Hop*> passed = platform.declared<Hop>();
    std::erase_if(passed, [](const Hop* hop) { return hop->packets() == 0 || hop->mean_seconds() == 0; });
    std::ranges::stable_sort(passed, {}, &Hop::first_time);
    for (const Hop* hop : passed) {
        result.hops.push_back({hop->path(), hop->packets(), hop->mean_seconds(), hop->mean_waiting_seconds()});
    }
}

void collect_measurements(const Steps& steps, Result& result) {
    for (const Metric* metric : steps.declared<Metric>()) {
        const std::optional<double>& value = metric->value();
        if (!value) continue;
        std::erase_if(result.metrics, [&](const Result::Figure& earlier) { return earlier.name == metric->name(); });
        result.metrics.push_back({metric->name(), *value, metric->unit(),
                                  metric->part_of ? metric->part_of->name() : "", metric->doc(), metric->is_detail});
    }
    for (Samples* samples : steps.declared<Samples>()) {
        result.series.push_back({samples->name(), std::move(samples->cycles), samples->clock});
    }
}

}  // namespace

void collect_so_far(const Platform& platform, Result& result) {
    for (const Counter* counter : platform.declared<Counter>())
        result.counters.emplace_back(counter->path(), **counter);
    for (const Finding* finding : platform.declared<Finding>()) {
        if (finding->count() == 0) continue;
        result.findings.push_back(
            {finding->name(), finding->place(), finding->first_time(), finding->count(), finding->message()});
    }
    std::ranges::stable_sort(result.findings, {}, &Result::Finding::time);
}
void collect(const Platform& platform, const Steps& steps, Result& result) {
    for (Model* model : platform.models()) model->finish(result.simulated_time);
    collect_measurements(steps, result);
    collect_so_far(platform, result);
    for (const Fifo* fifo : platform.declared<Fifo>()) {
        if (fifo->peak() > 0) result.queues.push_back({fifo->label(), fifo->peak(), fifo->capacity(), fifo->unit()});
    }
    result.frames = count_frames(platform);
    for (const StreamIn* input : platform.declared<StreamIn>()) {
        if (input->waiting() > 0) result.frames.queued.emplace_back(input->path(), input->waiting());
    }
    check_frames(result);
    collect_loads(platform, steps, result);
    collect_critical_paths(platform, result);
    collect_hops(platform, result);
}

std::map<std::string, std::int64_t> collect_numbers(const Platform& platform) {
    const Result::Frames frames = count_frames(platform);
    std::map<std::string, std::int64_t> numbers{{"frames.sent", frames.sent},
                                                {"frames.delivered", frames.delivered},
                                                {"frames.in_flight", frames.in_flight},
                                                {"frames.dropped", frames.dropped}};
    for (const Counter* counter : platform.declared<Counter>()) numbers[counter->path()] = **counter;
    for (const Finding* finding : platform.declared<Finding>())
        numbers["findings." + finding->name()] += finding->count();
    return numbers;
}

}  // namespace twinbed
