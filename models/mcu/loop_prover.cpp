#include "models/mcu/loop_prover.h"

namespace twinbed::mcu {

LoopProver::LoopProver(const Hart& hart, const Csrs& csrs, const AddressSpace& space, std::size_t most_steps)
    : hart_(hart),
      csrs_(csrs),
      space_(space),
      most_steps_(most_steps),
      effort_left_(16 * static_cast<std::int64_t>(most_steps)) {}

std::uint8_t LoopProver::byte_at(std::uint32_t address) const {
    std::uint8_t byte = 0;
    space_.read(address, {&byte, 1});
    return byte;
}

void LoopProver::remember(std::uint32_t address, int size) {
    for (int byte = 0; byte < size; ++byte) first_bytes_.emplace(address + byte, byte_at(address + byte));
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
    if (Unsure first = unsure; !follow_turn(first)) return false;
    for (const auto& [address, byte] : first_bytes_) {
        if (byte != byte_at(address)) unsure.bytes.insert(address);
    }
    // What a turn computes from those may be the same so far only by chance.
    for (Unsure after = unsure; follow_turn(after); after = unsure) {
        const std::pair before(unsure.registers, unsure.bytes.size());
        unsure.registers |= after.registers;
        unsure.bytes.merge(after.bytes);
        if (before == std::pair(unsure.registers, unsure.bytes.size())) return true;
    }
    return false;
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
    if (unsure.bytes.lower_bound(step.pc) != unsure.bytes.lower_bound(step.pc + instruction.length)) return false;
    if (step.trapped) return true;
    if (instruction.kind == Kind::system && instruction.bits == system_bits::ebreak) {
        // A call that prints goes by these two, and its result by what they point to.
        if (unsure.registers[reg::a0] || unsure.registers[reg::a1]) return false;
        unsure.registers[reg::a0] = !unsure.bytes.empty();
    }

    bool result = first || second || unsure.registers[instruction.rs3] || step.reads_a_clock;
    const int size = instruction.accesses_memory() ? instruction.access_size() : 0;
    for (int byte = 0; byte < size && instruction.kind != Kind::store; ++byte)
        result |= unsure.bytes.contains(step.address + byte);
    for (int byte = 0; byte < size && instruction.kind != Kind::load; ++byte) {
        result ? static_cast<void>(unsure.bytes.insert(step.address + byte))
               : static_cast<void>(unsure.bytes.erase(step.address + byte));
    }
    unsure.registers[instruction.rd] = result;
    return true;
}

}  // namespace twinbed::mcu
