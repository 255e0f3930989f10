#include <fmt/core.h>

#include "tb/workloads/matmul/replier.h"

namespace twinbed::matmul {
namespace {

/// The kernel that sends C: a block for each queue, in which each thread builds a run of consecutive chunks, one in
/// each round, and each warp rings the NIC's doorbell. The original's blocks share their buffers and never wait. The
/// repaired ones have their own, and wait for completions before they use one again.
class SendKernel final : public Replier, public gpu::PersistentKernel {
public:
    explicit SendKernel(const Context& context);

    void open() override;
    bool is_idle() const override;
    void send(const Reply& reply) override;
    int blocks() const override { return static_cast<int>(blocks_.size()); }
    void start(Time now) override;

private:
    static constexpr std::int64_t buffer_count = 1024;
    static constexpr std::int64_t buffer_size = 8_KiB;
    static constexpr std::int64_t warp_size = 32;

    class Building final : public Block {
    public:
        Building(SendKernel& kernel, nic::SendRing& ring, int queue);
        void start(Time now);

    private:
        void step(Cycle cycle);
        void choose_chunks();
        void begin_round(Time now);
        void end_round(Time now);
        std::int64_t buffer_of(std::int64_t chunk, std::int64_t descriptor) const;

        SendKernel& kernel_;
        nic::SendRing& ring_;
        int queue_;
        std::string label_;
        Resource load_;
        Track track_;
        std::int64_t round_ = 0;
        std::vector<std::int64_t> chunks_;  // of this round, by thread
        bool building_ = false;
        bool waiting_ = false;
        Timer timer_{this, picosecond_clock, calls<&Building::step>};
    };

    /// The descriptor that last named a buffer.
    struct Use {
        const nic::SendRing* ring = nullptr;
        std::int64_t descriptor = 0;
    };

    void write_headers(Time now, std::int64_t chunk, std::int64_t buffer, Use use);
    std::int64_t write_data(std::int64_t chunk, std::int64_t buffer);
    void note_overflow(Time now, const nic::SendRing& ring) const;
    void log_completions();

    Context context_;
    bool original_ = context_.settings.is_original();
    Format format_ = context_.settings.format.format();
    std::int64_t threads_ = *context_.settings.kernel.threads;
    std::vector<Use> uses_;
    DmaBuffer buffers_;
    std::deque<Building> blocks_;
    Reply reply_;
    std::int64_t rounds_ = 0;
    std::vector<std::uint8_t> frame_;
    std::unique_ptr<Thread> logger_;
    std::unique_ptr<Wake> completed_;
};

SendKernel::SendKernel(const Context& context)
    : context_(context),
      uses_(original_ ? buffer_count : buffer_count * *context.settings.queues),
      buffers_(
          allocate_for_dma(context.nic.endpoint(), &context.gpu, std::ssize(uses_) * buffer_size, "the send buffers")) {
    if (original_) {
        logger_ = std::make_unique<Thread>(context.host, context.thread.machine(), "send_events");
        completed_ = std::make_unique<Wake>(10_us);  // for so long the thread sleeps between its polls
    }
    for (int queue = 0; queue < *context.settings.queues; ++queue) {
        nic::SendRing& ring = rings_.emplace_back(context.nic, *context.settings.send_ring, &context.gpu,
                                                  original_ ? nullptr : &context.gpu);
        blocks_.emplace_back(*this, ring, queue);
        if (original_) ring.completions().watch([this](Time now) { completed_->raise(now); });
    }
}

void SendKernel::open() {
    if (original_) context_.host.spawn([this] { log_completions(); });
}

bool SendKernel::is_idle() const {
    const auto is_confirmed = [](const nic::SendRing& ring) { return ring.confirmed() == ring.posted(); };
    return std::all_of(rings_.begin(), rings_.end(), is_confirmed);
}

void SendKernel::log_completions() {
    const auto has_news = [&] {
        return std::any_of(rings_.begin(), rings_.end(),
                           [](const nic::SendRing& ring) { return ring.completions().has(); });
    };
    while (logger_->wait({"poll", completed_.get(), has_news})) {
        std::int64_t lines = 0;
        for (nic::SendRing& ring : rings_) lines += ring.poll();
        for (std::int64_t line = 0; line < lines; ++line) {
            context_.findings.d12.raise(Simulation::now(), [] {
                return "Every packet that the GPU sends asks for a completion, and the CPU logs a line for each. That "
                       "costs PCIe writes and a core. Ask for one completion in each round, and log only errors.";
            });
        }
        logger_->work("log", *context_.settings.log_time * lines);
    }
}

void SendKernel::send(const Reply& reply) {
    reply_ = reply;
    rounds_ = divide_up(format_.chunks_of(reply.n), threads_ * blocks());
    context_.runtime.launch("send", static_cast<gpu::PersistentKernel&>(*this));
    context_.runtime.synchronize();
}

void SendKernel::start(Time now) {
    for (Building& block : blocks_) block.start(now);
}

void SendKernel::write_headers(Time now, std::int64_t chunk, std::int64_t buffer, Use use) {
    const Use before = std::exchange(uses_[buffer], use);
    if (before.ring && before.ring->truth().read <= before.descriptor) {
        context_.findings.d10.raise(now, [&] {
            return fmt::format(
                "Chunk {} was built in send buffer {} before the NIC had read the packet that was there, so chunks "
                "went out twice, torn, or not at all. Wait for a buffer's completion before using it again.",
                chunk, buffer);
        });
    }
    const std::int64_t claimed = format_.floats_in(original_ ? 0 : chunk, reply_.n);
    write_reply_headers(frame_, format_, reply_, chunk, claimed);
    buffers_.memory->write(buffers_.address + buffer * buffer_size, std::span(frame_).first(format_.frame_size(0)));
}

/// Returns the length of the frame.
std::int64_t SendKernel::write_data(std::int64_t chunk, std::int64_t buffer) {
    const std::int64_t floats = format_.floats_in(chunk, reply_.n);
    frame_.resize(floats * float_size);
    reply_.c.memory->read(reply_.c.place(chunk * format_.chunk_floats, floats, float_size), frame_);
    buffers_.memory->write(buffers_.address + buffer * buffer_size + format_.frame_size(0), frame_);
    return format_.frame_size(floats);
}

void SendKernel::note_overflow(Time now, const nic::SendRing& ring) const {
    if (ring.posted() - ring.truth().fetched < ring.truth().rings.entries) return;
    context_.findings.d11.raise(now, [&] {
        return fmt::format(
            "The kernel built packets faster than the NIC sent them, and came round its ring of {} descriptors without "
            "looking. Check for room before posting.",
            ring.truth().rings.entries);
    });
}

SendKernel::Building::Building(SendKernel& kernel, nic::SendRing& ring, int queue)
    : Block(&kernel.context_.gpu),
      kernel_(kernel),
      ring_(ring),
      queue_(queue),
      label_(kernel.context_.nic.path() + "_" + ring.truth().name),
      load_(this, label_, "The block that builds the frames of a send queue"),
      track_(this, label_ + ".block", "What that block is doing") {
    shares_state();
    ring.completions().watch([this](Time now) {
        if (waiting_) timer_.set(now.ps);
    });
}

void SendKernel::Building::start(Time now) {
    round_ = 0;
    timer_.set(now.ps);
}

void SendKernel::Building::step(Cycle cycle) {
    const Time now{cycle};
    if (building_) end_round(now);
    choose_chunks();
    if (!kernel_.original_) {
        ring_.poll();
        const std::int64_t in_use = ring_.posted() - ring_.confirmed();
        waiting_ = chunks_.empty() ? in_use > 0 : in_use + std::ssize(chunks_) > buffer_count;
        if (waiting_) return track_.begin(now, "wait for the NIC");
    }
    if (!chunks_.empty()) return begin_round(now);
    track_.end(now);
    kernel_.end_block(now);
}

void SendKernel::Building::choose_chunks() {
    chunks_.clear();
    const std::int64_t total = kernel_.format_.chunks_of(kernel_.reply_.n);
    for (std::int64_t thread = 0; thread < kernel_.threads_ && round_ < kernel_.rounds_; ++thread) {
        const std::int64_t chunk = (queue_ * kernel_.threads_ + thread) * kernel_.rounds_ + round_;
        if (chunk < total) chunks_.push_back(chunk);
    }
}

std::int64_t SendKernel::Building::buffer_of(std::int64_t chunk, std::int64_t descriptor) const {
    return kernel_.original_ ? chunk % buffer_count : queue_ * buffer_count + descriptor % buffer_count;
}

// A thread writes its headers first and its last float a round later. What the NIC reads between the two is torn.

void SendKernel::Building::begin_round(Time now) {
    std::int64_t descriptor = ring_.posted();
    for (const std::int64_t chunk : chunks_) {
        kernel_.write_headers(now, chunk, buffer_of(chunk, descriptor), {&ring_, descriptor});
        ++descriptor;
    }
    const Context& context = kernel_.context_;
    const std::int64_t longest =
        kernel_.format_.frame_size(kernel_.format_.floats_in(chunks_.front(), kernel_.reply_.n));
    const Time end = now + context.settings.kernel.round_time(context.gpu.chip(), longest);
    building_ = true;
    load_.use(now, end, true);
    track_.begin(now, "build");
    timer_.set(end.ps);
}

void SendKernel::Building::end_round(Time now) {
    for (std::int64_t thread = 0; thread < std::ssize(chunks_); ++thread) {
        const std::int64_t buffer = buffer_of(chunks_[thread], ring_.posted());
        const bool ends_warp = (thread + 1) % warp_size == 0 || thread + 1 == std::ssize(chunks_);
        kernel_.note_overflow(now, ring_);
        ring_.post({.address = kernel_.buffers_.bus_address + buffer * buffer_size,
                    .length = kernel_.write_data(chunks_[thread], buffer),
                    .wants_completion = kernel_.original_ || ends_warp,
                    .wants_checksums = true});
        if (ends_warp) ring_.ring_doorbell(now, kernel_.context_.gpu.poster());
    }
    building_ = false;
    ++round_;
}

}  // namespace

std::unique_ptr<Replier> make_send_kernel(const Replier::Context& context) {
    return std::make_unique<SendKernel>(context);
}

}  // namespace twinbed::matmul
