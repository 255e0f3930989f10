#include "models/mcu/loop_prover.h"

namespace twinbed::mcu {
namespace {

/// Visits the one or two lines of 64 addresses that an access touches, each with the bits of those.
template <class Visit>
void for_each_line(std::uint32_t address, int size, Visit visit) {
    const std::uint64_t bits = (1U << size) - 1;
    visit(address / 64, bits << address % 64);
    if (address % 64 + size > 64) visit((address + size) / 64, bits >> (64 - address % 64));
}

}  // namespace

bool LoopProver::Addresses::has_any(std::uint32_t address, int size) const {
    bool has = false;
    for_each_line(address, size, [&](std::uint32_t line, std::uint64_t bits) {
        const auto found = lines_.find(line);
        has |= found != lines_.end() && (found->second & bits) != 0;
    });
    return has;
}

void LoopProver::Addresses::set(std::uint32_t address, int size, bool are_in) {
    for_each_line(address, size, [&](std::uint32_t line, std::uint64_t bits) {
        if (are_in) {
            lines_[line] |= bits;
        } else if (const auto found = lines_.find(line); found != lines_.end() && (found->second &= ~bits) == 0) {
            lines_.erase(found);
        }
    });
}

void LoopProver::Addresses::add(const Addresses& more) {
    for (const auto& [line, bits] : more.lines_) lines_[line] |= bits;
}

LoopProver::LoopProver(const Hart& hart, const Csrs& csrs, const AddressSpace& space, std::size_t most_steps)
    : hart_(hart),
      csrs_(csrs),
      space_(space),
      most_steps_(most_steps),
      effort_left_(16 * static_cast<std::int64_t>(most_steps)) {
    steps_.reserve(most_steps);
}

std::uint8_t LoopProver::byte_at(std::uint32_t address) const {
    std::uint8_t byte = 0;
    space_.read(address, {&byte, 1});
    return byte;
}

void LoopProver::remember(std::uint32_t address, int size) {
    for (int byte = 0; byte < size; ++byte) {
        if (const auto [kept, is_new] = first_bytes_.try_emplace(address + byte); is_new)
            kept->second = byte_at(kept->first);
    }
}

LoopProver::Verdict LoopProver::add(const Step& step) {
    steps_.push_back(step);
    if (hart_.pc == first_pc_ && repeats()) return Verdict::endless;
    // A branch that goes by a clock would be part of any longer turn too.
    has_read_clock_ |= step.reads_a_clock;
    if (has_read_clock_ && !follow(step, from_clocks_)) return Verdict::given_up;
    return steps_.size() < most_steps_ && effort_left_ > 0 ? Verdict::open : Verdict::given_up;
}

bool LoopProver::repeats() {
    if (csrs_.state != first_csrs_ || std::pair<Hart::Floats, int>(hart_.floats, hart_.frm) != first_fpu_) return false;
    Unsure unsure;
    for (int number = 0; number < reg::count; ++number)
        unsure.registers[number] = hart_.registers[number] != first_registers_[number];
    // Most loops are seen to end by their registers alone, which is quick.
    if (fails_by_registers(unsure)) return false;
    for (const auto& [address, byte] : first_bytes_) {
        if (byte != byte_at(address)) unsure.bytes.set(address, 1, true);
    }
    // What a turn computes from those may be the same so far only by chance.
    for (Unsure after = unsure; follow_turn(after);) {
        after.registers |= unsure.registers;
        after.bytes.add(unsure.bytes);
        if (after == unsure) return true;
        unsure = after;
    }
    return false;
}

/// The steps only get more, so with the same registers it would fail at the same step again.
bool LoopProver::fails_by_registers(Unsure unsure) {
    if (const auto known = failures_.find(unsure.registers); known != failures_.end()) {
        effort_left_ -= known->second;
        return true;
    }
    const auto before = std::pair(unsure.registers, effort_left_);
    if (follow_turn(unsure)) return false;
    failures_[before.first] = before.second - effort_left_;
    return true;
}

bool LoopProver::follow_turn(Unsure& unsure) {
    return std::ranges::all_of(steps_, [&](const Step& step) { return --effort_left_ > 0 && follow(step, unsure); });
}

/// Returns false if the course of the program may depend on something unsure.
bool LoopProver::follow(const Step& step, Unsure& unsure) {
    const Instruction& instruction = step.instruction;
    const bool first = unsure.registers[instruction.rs1];
    const bool second = unsure.registers[instruction.rs2];
    const bool steers =
        instruction.accesses_memory() || instruction.kind == Kind::jump || instruction.kind == Kind::csr;
    if ((steers && first) || (instruction.kind == Kind::branch && (first || second))) return false;
    if (unsure.bytes.has_any(step.pc, instruction.length)) return false;
    if (step.trapped) return true;
    if (instruction.kind == Kind::system && instruction.bits == system_bits::ebreak) {
        // A call that prints goes by these two, and its result by what they point to.
        if (unsure.registers[reg::a0] || unsure.registers[reg::a1]) return false;
        unsure.registers[reg::a0] = !unsure.bytes.empty();
    }

    bool result = first || second || unsure.registers[instruction.rs3] || step.reads_a_clock;
    if (instruction.accesses_memory()) {
        const int size = instruction.access_size();
        if (instruction.kind != Kind::store) result |= unsure.bytes.has_any(step.address, size);
        if (instruction.kind != Kind::load) unsure.bytes.set(step.address, size, result);
    }
    unsure.registers[instruction.rd] = result;
    return true;
}

}  // namespace twinbed::mcu
