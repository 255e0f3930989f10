#pragma once

#include <bitset>
#include <functional>

#include "models/mcu/jit/assembly.h"
#include "models/mcu/jit/jit.h"

namespace twinbed::mcu::jit {

/// Turns one block into x86-64. An instruction that meets a rare case gives up before it has changed anything.
class Translator {
public:
    struct Surroundings {
        const Hart& hart;
        const Jit::Targets& targets;
        Jit::Code way_out;  ///< takes the Op at which the block was given up, or null, in rdx
        bool has_waits;
    };

    /// A jump to another block. Until its last four bytes are set, it leads out of the compiled code.
    struct Jump {
        std::size_t end;
        std::uint32_t pc;
    };

    Translator(const std::uint8_t* place, Surroundings around, std::span<Op> block)
        : as_(place), around_(around), block_(block) {}

    std::span<const std::uint8_t> translate();
    const std::vector<Jump>& jumps() const { return jumps_; }
    bool uses_floats() const { return uses_floats_; }

private:
    struct Seat {
        int guest;
        bool is_dirty;  // the hart may not have its value
    };
    using Seats = std::array<Seat, residents.size()>;

    /// Code that goes after the block, out of the usual way.
    struct Aside {
        asmjit::Label label;
        Seats seats;
        std::function<void()> emit;
    };

    // The course of a block, in translator.cpp.
    bool is_mostly_taken(const Op& op) const;
    bool instruction();
    asmjit::Label give_up();
    asmjit::Label aside(std::function<void()> emit);
    void count_exit(Op& op);
    void leave_for(Op& op, std::uint32_t pc);
    void go_out();
    void branch();
    void jump();

    // Which integer registers are in the host's, in seats.cpp.
    static constexpr int never = INT32_MAX;
    static Seats usual_seats();
    asmjit::Operand x(int number) const;
    void write_back(std::size_t seat);
    void change_seats(const Seats& wanted);
    void seat_for_loop();
    int next_read(int number) const;
    std::optional<std::size_t> vacate_for(int number, bool keeps_operands);
    void seat_operands();
    x86::Gp result_place() const;
    void set_result(const asmjit::Operand& value);

    // Their arithmetic, in integers.cpp.
    x86::Gp in_register(int number, const x86::Gp& spare);
    void copy(const x86::Gp& to, int number);
    void compare(int first, const asmjit::Operand& second);
    asmjit::Operand second_operand() const;
    void plain();
    x86::Gp compute(const x86::Gp& wanted);
    x86::Gp combine(Id id, const x86::Gp& wanted);
    x86::Gp add(const x86::Gp& wanted);
    x86::Gp shift(Id by_number, Id by_register, const x86::Gp& wanted);
    x86::Gp set_if(Id id, const x86::Gp& wanted);
    void move_stack();
    void multiply();
    void divide();

    // Loads and stores, in accesses.cpp.
    void check_grant();
    x86::Mem reach();
    void load();
    void store();

    // The FPU, in floats.cpp. Those that return false have done nothing.
    void require_fpu();
    bool require_rounding();
    void require_box(int number);
    x86::Xmm f(int number, int size);
    void set_f(const asmjit::Operand& value, int size);
    void set_unless_nan();
    int float_size() const;
    Id sized(Id for_single, Id for_double) const { return float_size() == 4 ? for_single : for_double; }
    bool floating();
    bool arithmetic(Id id);
    bool fuse();
    void inject_sign();
    void choose();
    void compare_floats();
    bool to_integer();
    bool from_integer();
    bool convert();

    Assembly as_;
    Surroundings around_;
    std::span<Op> block_;
    Op* op_ = nullptr;
    asmjit::Label given_up_;  // for that Op, if it needs one
    std::vector<Aside> asides_;
    std::vector<Jump> jumps_;
    std::span<Op> usual_way_;  // up to where the block has mostly been left
    asmjit::Label loop_;       // if that leads back to its start

    Seats seats_ = usual_seats();
    Seats goal_ = seats_;  // for the end of the usual way
    std::optional<std::size_t> result_seat_;

    // What the code so far has made sure of.
    std::vector<bool> is_granted_ = std::vector<bool>(block_.size());
    std::bitset<reg::count> is_boxed_;
    std::bitset<8> can_round_;  // by the field rm
    bool has_fpu_ = false;
    bool uses_floats_ = false;

    /// xmm2 and those after it keep copies of the FPU's registers.
    struct Copy {
        int number = 0;
        int size = 0;
        const Op* used_by = nullptr;
    };
    std::array<Copy, 14> copies_{};
    Copy& copy_for(int number);
    x86::Xmm register_of(const Copy& copy) const { return x86::xmm(2 + (&copy - copies_.data())); }
};

}  // namespace twinbed::mcu::jit
