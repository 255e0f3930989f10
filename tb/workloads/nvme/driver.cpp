#include "tb/workloads/nvme/driver.h"

#include <fmt/core.h>

#include "models/core/bytes.h"

namespace twinbed::nvme {
namespace {

constexpr int admin_entries = 32;
constexpr int io_entries = 1024;

std::uint32_t two_halves(std::uint32_t low, std::uint32_t high) { return high << 16 | low; }

}  // namespace

Driver::Driver(Ssd& ssd, Device& registers, Host& host)
    : Block(&ssd),
      ssd_(ssd),
      registers_(registers),
      host_(host),
      machine_(host::Machine::above(ssd.endpoint())),
      thread_(host, machine_, ssd.path() + "_driver"),
      admin_(context(), 0, admin_entries, false),
      page_(machine_.allocate(identify_size, host::Machine::Pages::pinned)),
      wake_(*machine_.storage_costs().wake) {
    shares_state();
    asked_.done = [this](Time now) {
        answered_ = true;
        wake_.raise(now);
    };
}

QueuePair::Context Driver::context() {
    return {machine_, ssd_.bar(), geometry_, [this](Time now) {
                if (watchdog_.expiry() == no_cycle) watchdog_.set((now + *machine_.storage_costs().timeout).ps);
            }};
}

QueuePair& Driver::assign_queue(bool polled) {
    std::vector<QueuePair*> fitting;
    for (QueuePair& pair : pairs_) {
        if (pair.interrupt().has_value() != polled) fitting.push_back(&pair);
    }
    const std::size_t turn = assigned_.at(polled ? 1 : 0)++;
    if (std::ssize(fitting) < machine_.cores() && std::ssize(pairs_) < *ssd_.traits().queues)
        return pairs_.emplace_back(context(), static_cast<int>(pairs_.size()) + 1, io_entries, polled);
    return fitting.empty() ? pairs_[turn % pairs_.size()] : *fitting[turn % fitting.size()];
}

bool Driver::await_start(Thread& thread) {
    if (!thread.stopping() && !std::exchange(spawned_, true)) host_.spawn([this] { serve(); });
    return thread.wait({"start the drive", nullptr, [this] { return started_; },
                        [this] { return "waits for the start of " + path(); }});
}

void Driver::serve() {
    restart();
    started_ = true;
    host_.note_change();
    while (host_.wait_until(
        {path(), [] { return ""; }}, [this] { return overdue_; }, &wake_)) {
        timeout_.raise(Simulation::now(), [&] {
            const Param<Time>& limit = machine_.storage_costs().timeout;
            return fmt::format(
                "A command did not complete within {}, so the driver reset the drive, with CSTS at {:#x}. If the drive "
                "is only slow, raise {}.",
                format_time(*limit), registers_.peek(registers_.find("bar0.CSTS")), limit.path());
        });
        restart();
        overdue_ = false;
    }
}

void Driver::restart() {
    admin_.close(Simulation::now());
    for (QueuePair& pair : pairs_) pair.close(Simulation::now());
    const auto count = static_cast<std::uint32_t>(std::max<std::size_t>(pairs_.size(), 1) - 1);
    const int entries = std::min<int>(io_entries, static_cast<int>(registers_.read("bar0.CAP.MQES")) + 1);
    const bool works =
        enable() && identify() &&
        ask({.opcode = admin_opcode::set_features, .cdw10 = feature::queue_count, .cdw11 = two_halves(count, count)}) &&
        std::ranges::all_of(pairs_, [&](QueuePair& pair) { return create(pair, entries); });
    if (host_.stopping()) return;
    for (QueuePair& pair : pairs_) works ? pair.open(Simulation::now(), entries) : pair.abandon(Simulation::now());
    if (works) return;
    admin_.abandon(Simulation::now());
    removed_.raise(Simulation::now(), [] {
        return "The drive did not start, so the driver fails all its I/O with EIO. For a drive that recovers, end the "
               "fault before the driver's reset.";
    });
}

bool Driver::enable() {
    constexpr std::uint32_t enabled_with_entry_sizes = 1 | 6 << 16 | 4 << 20;
    registers_.write("bar0.CC", 0);
    if (!await_ready(false)) return false;
    registers_.write("bar0.AQA", two_halves(admin_entries - 1, admin_entries - 1));
    registers_.write("bar0.ASQ", admin_.submissions());
    registers_.write("bar0.ACQ", admin_.completions());
    set_vector(admin_);
    registers_.write("bar0.CC", enabled_with_entry_sizes);
    if (!await_ready(true)) return false;
    admin_.open(Simulation::now(), admin_entries);
    return true;
}

bool Driver::await_ready(bool ready) {
    const Time deadline = Simulation::now() + 500_ms * static_cast<std::int64_t>(registers_.read("bar0.CAP.TO"));
    for (Time pause = 10_us; !thread_.stopping(); pause = std::min(pause * 2, 1_ms)) {
        if (registers_.read("bar0.CSTS") == (ready ? 1 : 0)) return true;
        if (Simulation::now() > deadline || (ready && registers_.read("bar0.CSTS.CFS") == 1)) return false;
        thread_.pause("wait for CSTS.RDY", pause);
    }
    return false;
}

/// Each pair has the vector of its own number.
void Driver::set_vector(const QueuePair& pair) {
    if (!pair.interrupt()) return;
    registers_.write(fmt::format("bar0.MSIX_ADDRESS[{}]", pair.id()), pair.interrupt()->address);
    registers_.write(fmt::format("bar0.MSIX_DATA[{}]", pair.id()), pair.interrupt()->data);
    registers_.write(fmt::format("bar0.MSIX_MASK[{}]", pair.id()), 0);
}

bool Driver::identify() {
    std::vector<std::uint8_t> controller(identify_size);
    std::vector<std::uint8_t> name_space(identify_size);
    if (!ask({.opcode = admin_opcode::identify, .cdw10 = cns::controller}, identify_size)) return false;
    machine_.memory().read(page_, controller);
    if (!ask({.opcode = admin_opcode::identify, .nsid = only_namespace, .cdw10 = cns::name_space}, identify_size))
        return false;
    machine_.memory().read(page_, name_space);

    geometry_.block_shift = name_space[identify_offset::block_shift];
    geometry_.size = static_cast<std::int64_t>(load_little<8>(&name_space[identify_offset::nsze]))
                     << geometry_.block_shift;
    geometry_.boundary = static_cast<std::int64_t>(load_little<2>(&name_space[identify_offset::noiob]))
                         << geometry_.block_shift;
    geometry_.volatile_cache = (controller[identify_offset::vwc] & 1) != 0;
    if (const int mdts = controller[identify_offset::mdts]; mdts > 0)
        geometry_.largest_transfer = std::min(Geometry::largest_request, smallest_page << mdts);
    return true;
}

bool Driver::create(QueuePair& pair, int entries) {
    set_vector(pair);
    const std::uint32_t id_and_size = two_halves(pair.id(), entries - 1);
    const std::uint32_t flags = pair.interrupt() ? two_halves(contiguous | interrupts_on, pair.id()) : contiguous;
    return ask({.opcode = admin_opcode::create_cq, .prp1 = pair.completions(), .cdw10 = id_and_size, .cdw11 = flags}) &&
           ask({.opcode = admin_opcode::create_sq,
                .prp1 = pair.submissions(),
                .cdw10 = id_and_size,
                .cdw11 = two_halves(contiguous, pair.id())});
}

/// Runs an admin command, whose data goes to the driver's page.
bool Driver::ask(const Command& command, std::int64_t size) {
    if (thread_.stopping()) return false;
    asked_.kind = Request::Kind::raw;
    asked_.raw = command;
    asked_.size = size;
    asked_.address = page_;
    answered_ = false;
    admin_.submit(Simulation::now(), asked_);
    const Time deadline = Simulation::now() + *machine_.storage_costs().timeout;
    return thread_.wait({"admin command", &wake_, [this] { return answered_; }, {}, deadline}) && !asked_.failed();
}

void Driver::check_timeouts(Cycle now) {
    Time oldest = admin_.oldest();
    for (const QueuePair& pair : pairs_) oldest = std::min(oldest, pair.oldest());
    if (oldest == Time::never()) return;
    const Time due = oldest + *machine_.storage_costs().timeout;
    if (due.ps > now) return watchdog_.set(due.ps);
    overdue_ = true;
    wake_.raise(Time{now});
}

}  // namespace twinbed::nvme
