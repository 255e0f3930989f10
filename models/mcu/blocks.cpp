#include "models/mcu/blocks.h"

#include <utility>

#include "models/core/bytes.h"
#include "models/core/simulation.h"

namespace twinbed::mcu {
namespace {

/// A block ends once it may have taken this many cycles, so that few single steps are needed before an event.
constexpr int block_cycles = 64;

/// A program that jumps all over its memory must not fill ours.
constexpr std::size_t most_blocks = 100'000;

constexpr int most_patience = 2000;

/// Handlers go on for at most this many cycles. That bounds the depth of their calls, where the compiler has not made
/// them jumps.
constexpr std::int64_t longest_chain = 4096;

/// The last Op of a block whose last instruction does not jump.
std::int64_t fall_through(Hart& hart, Op* op, std::int64_t budget) { return jump_to(hart, op, budget, op->pc); }

bool leaves_with_itself(const Op& op) { return op.kind == Kind::branch || op.kind == Kind::jump; }

}  // namespace

Blocks::Blocks(Hart& hart, AddressSpace& space, const Program& program, const Costs& costs, int longest_wait,
               int jit_after)
    : hart_(hart), space_(space), program_(program), costs_(costs), longest_wait_(longest_wait), jit_after_(jit_after) {
    int dearest = 0;
    for (int kind = 0; kind <= static_cast<int>(Kind::illegal); ++kind)
        dearest = std::max(dearest, costs.of(static_cast<Kind>(kind)));
    overrun_ = block_cycles + dearest + 2 * longest_wait;
}

int Blocks::fetch_wait(std::uint32_t pc) const {
    const Region* region = longest_wait_ > 0 ? space_.region_at(pc) : nullptr;
    return region ? region->wait : 0;
}

Op Blocks::decode_at(std::uint32_t pc) const {
    std::array<std::uint8_t, 4> bytes{};
    if (space_.read(pc, bytes) || (space_.read(pc, std::span(bytes).first(2)) && is_compressed(bytes[0])))
        return {decode(load_little<4>(bytes.data())), pc};
    return {{.run = stop_before, .length = 0}, pc};
}

void Blocks::build(std::vector<Op>& block, std::uint32_t pc, bool single) const {
    // A block stays inside one function, so that a waveform can tell where the core is.
    const std::int64_t boundary = single ? 0 : program_.next_boundary(pc);
    std::uint16_t cycles = 0;
    std::uint16_t retired = 0;
    int waits = 0;
    do {
        Op& op = block.emplace_back(decode_at(pc));
        op.cycles = cycles + (leaves_with_itself(op) ? *costs_.jump + fetch_wait(pc) : 0);
        op.retired = retired + (leaves_with_itself(op) ? 1 : 0);
        if (op.kind == Kind::jump || op.run == stop_before) return;
        cycles += costs_.of(op.kind) + fetch_wait(pc);
        ++retired;
        waits += op.accesses_memory() ? longest_wait_ : 0;
        pc += op.length;
    } while (cycles + waits < block_cycles && pc < boundary && !is_breakpoint(pc));
    block.push_back({{.run = fall_through, .length = 0}, pc, cycles, retired});
}

Blocks::Block& Blocks::find_block() {
    Block*& recent = recent_[hart_.pc / 2 % recent_.size()];
    if (recent && recent->ops.front().pc == hart_.pc) return *recent;
    recent = &blocks_[hart_.pc];
    if (recent->ops.empty()) {
        build(recent->ops, hart_.pc, false);
        for (const Op& op : recent->ops) space_.mark_code(op.pc, op.length);
    }
    return *recent;
}

std::int64_t Blocks::run(std::int64_t budget) {
    std::int64_t left = budget;
    do {
        if (space_.code_has_changed() || blocks_.size() == most_blocks || (jit_ && jit_->is_full())) forget_all();
        left -= jit_after_ > 0 ? run_or_compile(left) : interpret(std::min(left, longest_chain));
    } while (left > 0 && !hart_.stopped_before && !is_breakpoint(hart_.pc));
    return budget - left;
}

std::int64_t Blocks::interpret(std::int64_t budget) {
    Op* first = find_block().ops.data();
    if (!is_breakpoint(hart_.pc)) hart_.entry(hart_.pc) = first;
    return budget - first->run(hart_, first, budget);
}

/// Handlers get no budget, so that they come back after each block.
std::int64_t Blocks::run_or_compile(std::int64_t budget) {
    Block& block = find_block();
    Op* first = block.ops.data();
    if (block.runs < jit_after_ && ++block.runs == jit_after_ && first->run != stop_before &&
        !is_breakpoint(hart_.pc)) {
        if (!jit_) jit_ = std::make_unique<Jit>(hart_, longest_wait_ > 0);
        block.code = jit_->compile(block.ops);
        if (!block.code) jit_after_ = 0;
    }
    if (!block.code) return -first->run(hart_, first, 0);
    const auto [cycles, rest] = jit_->run(block.code, budget);
    return rest ? cycles - rest->run(hart_, rest, 0) : cycles;
}

const Op& Blocks::fetch() {
    fetched_ = &singles_[hart_.pc / 2 % singles_.size()];
    std::vector<Op>& ops = fetched_->ops;
    const bool is_kept = fetched_->word && ops.front().pc == hart_.pc && !simulation().exact;
    if (is_kept && fetched_->word == load_little<4>(hart_.memory + hart_.pc)) return ops.front();
    ops.clear();
    build(ops, hart_.pc, true);
    std::array<std::uint8_t, 4> bytes{};
    fetched_->word = space_.read(hart_.pc, bytes) ? std::optional(load_little<4>(bytes.data())) : std::nullopt;
    fetched_->spent = &profile_[hart_.pc];
    return ops.front();
}

std::int64_t Blocks::step() {
    Op* op = fetched_->ops.data();
    const std::int64_t cycles = -op->run(hart_, op, 0);
    if (!hart_.stopped_before) *fetched_->spent += {1, cycles};
    return cycles;
}

void Blocks::set_breakpoints(std::set<std::uint32_t> addresses) {
    breakpoints_ = std::move(addresses);
    forget_all();
}

/// An instruction has run as often as its block was left after it.
void Blocks::count(std::vector<Op>& block) {
    std::int64_t passed = 0;
    for (auto op = block.end(); op != block.begin();) {
        --op;
        const std::int64_t taken = leaves_with_itself(*op) ? op->exits : 0;
        const std::int64_t cycles =
            passed * costs_.of(op->kind) + taken * *costs_.jump + (passed + taken) * fetch_wait(op->pc);
        if (passed + taken > 0) add_to_profile(op->pc, {passed + taken, cycles + std::exchange(op->waited, 0)});
        passed += std::exchange(op->exits, 0);
    }
}

const Profile& Blocks::profile() {
    for (auto& [pc, block] : blocks_) count(block.ops);
    return profile_;
}

void Blocks::forget_all() {
    // Compiling does not pay for a program that keeps rewriting itself.
    if (jit_ && jit_->has_code() && space_.code_has_changed() && jit_after_ < most_patience)
        jit_after_ += jit_after_ / 2;
    profile();
    blocks_.clear();
    recent_ = {};
    hart_.entries = {};
    if (jit_) jit_->forget();
    space_.forget_code();
}

}  // namespace twinbed::mcu
