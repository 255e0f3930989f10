#include "tb/workloads/nic/receive_kernel.h"

#include <fmt/core.h>

namespace twinbed::nic {

Time KernelSettings::round_time(const gpu::Chip& chip, std::int64_t frame_size) const {
    constexpr std::int64_t usual_frame = 1500;
    if (*round == Time{}) return chip.time_for_loads(divide_up(frame_size, 4));
    return {round->ps * frame_size / usual_frame};
}

ReceiveKernel::ReceiveKernel(gpu::Gpu& gpu, ReceiveRings& rings, const KernelSettings& settings,
                             Application& application)
    : gpu_(gpu),
      settings_(settings),
      application_(application),
      stop_flag_(allocate_for_dma(gpu.endpoint(), &gpu, sizeof(std::uint64_t), "the stop flag")) {
    const Param<int>& sms = gpu.chip().sms;
    if (std::ssize(rings) > *sms)
        sms.refuse(
            fmt::format("{} queues need as many SMs, and {} has {}; use fewer queues", rings.size(), gpu.path(), *sms));
    for (ReceiveRing& ring : rings) blocks_.emplace_back(*this, ring, blocks());
    gpu.memory().watch(stop_flag_.address, 1, [this](Time now) {
        for (Receiving& block : blocks_) block.look(now);
    });
}

void ReceiveKernel::start(Time now) {
    for (int queue = 0; queue < blocks(); ++queue) {
        application_.begin_block(now, queue);
        blocks_[queue].listen(now);
    }
}

void ReceiveKernel::retry(Time now, int queue) { blocks_[queue].retry(now); }

void ReceiveKernel::set_stop_flag(Time now, bool stop) const {
    host::Machine::above(gpu_.endpoint()).poster().post_word(now, stop_flag_.bus_address, stop ? 1 : 0);
}

bool ReceiveKernel::must_stop() const {
    std::array<std::uint8_t, 1> flag{};
    gpu_.memory().read(stop_flag_.address, flag);
    return flag[0] != 0;
}

bool ReceiveKernel::has_work() const { return std::ranges::any_of(blocks_, &Receiving::has_work); }

Time ReceiveKernel::oldest_waiting() const {
    Time oldest = Time::never();
    for (const Receiving& block : blocks_) oldest = std::min(oldest, block.oldest_waiting());
    return oldest;
}

Time ReceiveKernel::Receiving::oldest_waiting() const {
    return copied_ < batch_.size() ? batch_[copied_].timestamp : ring_.completions().next_timestamp();
}

ReceiveKernel::Receiving::Receiving(ReceiveKernel& kernel, ReceiveRing& ring, int queue)
    : Block(&kernel.gpu_),
      kernel_(kernel),
      ring_(ring),
      queue_(queue),
      load_(this, ring.label(), "The block that copies the frames of a receive queue"),
      track_(this, ring.label() + ".block", "What that block is doing") {
    shares_state();
    ring.completions().watch([this](Time now) { look(now); });
    ring.queue().consumer = &load_;
}

void ReceiveKernel::Receiving::listen(Time now) {
    state_ = State::listening;
    call_.began = now;
    track_.begin(now, "receive");
    look(now);
}

/// Empty windows change nothing, so only the end of one that matters becomes an event.
void ReceiveKernel::Receiving::look(Time now) {
    if (state_ != State::listening) return;
    const KernelSettings& settings = kernel_.settings_;
    if (*settings.batch > 0 && ring_.completions().has(*settings.batch)) return timer_.set(now.ps);
    if (timer_.expiry() != no_cycle || !(ring_.completions().has() || kernel_.must_stop())) return;
    const std::int64_t windows = std::max<std::int64_t>(divide_up((now - call_.began).ps, settings.window->ps), 1);
    timer_.set((call_.began + *settings.window * windows).ps);
}

void ReceiveKernel::Receiving::retry(Time now) {
    if (state_ == State::held_up) timer_.set(now.ps);
}

void ReceiveKernel::Receiving::step(Cycle cycle) {
    const Time now{cycle};
    if (state_ == State::listening) {
        end_window(now);
    } else if (state_ == State::copying) {
        end_round(now);
    }
    if (copied_ < batch_.size()) return begin_round(now);
    if (!batch_.empty() && !kernel_.application_.end_batch(now, queue_, call_)) {
        state_ = State::held_up;
        return track_.begin(now, "wait for the CPU");
    }
    batch_.clear();
    copied_ = 0;
    if (!kernel_.must_stop()) return listen(now);
    state_ = State::off;
    track_.end(now);
    kernel_.end_block(now);
}

void ReceiveKernel::Receiving::end_window(Time now) {
    const int limit = *kernel_.settings_.batch;
    ring_.take(batch_, limit > 0 ? limit : std::numeric_limits<int>::max());
    call_.ended = now;
}

std::span<const Completion> ReceiveKernel::Receiving::round() const {
    return std::span(batch_).subspan(copied_,
                                     std::min<std::size_t>(*kernel_.settings_.threads, batch_.size() - copied_));
}

void ReceiveKernel::Receiving::begin_round(Time now) {
    state_ = State::copying;
    const std::int64_t longest = std::ranges::max(round(), {}, &Completion::length).length;
    const Time end = now + kernel_.settings_.round_time(kernel_.gpu_.chip(), longest);
    load_.use(now, end, true);
    track_.begin(now, "copy");
    timer_.set(end.ps);
}

void ReceiveKernel::Receiving::end_round(Time now) {
    const std::span<const Completion> done = round();
    for (const Completion& completion : done) kernel_.application_.take(now, queue_, completion);
    ring_.release(now, done);
    copied_ += done.size();
}

}  // namespace twinbed::nic
