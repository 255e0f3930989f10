#pragma once

#include <map>

#include "models/mcu/address_space.h"
#include "models/mcu/csrs.h"

namespace twinbed::mcu {

/// Watches the core for a while, and tries to prove that it will go round for ever. That holds once it is back at its
/// first instruction, and no branch or address on the way depended on anything that has changed. So a poll that
/// counts its turns is found out, and one with a time limit never is.
/// It is for a core to which nothing else can happen: no device is busy, and no interrupt will come.
class LoopProver {
public:
    /// One instruction that the core has executed.
    struct Step {
        Instruction instruction;
        std::uint32_t pc = 0;
        std::uint32_t address = 0;  ///< of its access, if it has one
        bool trapped = false;
        bool reads_a_clock = false;  ///< its result changes by itself
    };

    LoopProver(const Hart& hart, const Csrs& csrs, const AddressSpace& space, std::size_t most_steps);

    /// Before an instruction that may store there.
    void remember(std::uint32_t address, int size);

    enum class Verdict { open, given_up, endless };
    Verdict add(const Step& step);

    const std::vector<Step>& steps() const { return steps_; }

private:
    /// A set of addresses, with a bit for each.
    class Addresses {
    public:
        bool empty() const { return lines_.empty(); }
        bool has_any(std::uint32_t address, int size) const;
        void set(std::uint32_t address, int size, bool are_in);
        void add(const Addresses& more);
        bool operator==(const Addresses&) const = default;

    private:
        std::map<std::uint32_t, std::uint64_t> lines_;  // none is 0
    };

    /// What may differ from one turn to the next.
    struct Unsure {
        std::bitset<reg::count> registers;
        Addresses bytes;

        bool operator==(const Unsure&) const = default;
    };

    bool repeats();
    bool fails_by_registers(Unsure unsure);
    bool follow_turn(Unsure& unsure);
    static bool follow(const Step& step, Unsure& unsure);
    std::uint8_t byte_at(std::uint32_t address) const;

    const Hart& hart_;
    const Csrs& csrs_;
    const AddressSpace& space_;
    std::size_t most_steps_;
    std::int64_t effort_left_;
    std::uint32_t first_pc_ = hart_.pc;
    std::array<std::uint64_t, reg::count> first_registers_ = hart_.registers;
    Csrs::State first_csrs_ = csrs_.state;
    std::pair<Hart::Floats, int> first_fpu_{hart_.floats, hart_.frm};
    std::unordered_map<std::uint32_t, std::uint8_t> first_bytes_;
    std::vector<Step> steps_;
    std::unordered_map<std::bitset<reg::count>, std::int64_t> failures_;  // with the effort that each took
    bool has_read_clock_ = false;
    Unsure from_clocks_;
};

}  // namespace twinbed::mcu
