#include <bit>

#include "models/mcu/jit/translator.h"

// The host computes the same numbers and raises the same flags, except around NaNs and integers that do not fit. There
// it raises no flag that the handler will not, so an instruction can still be given up once that has been seen.

namespace twinbed::mcu::jit {
namespace {

x86::Mem box_of(int number) { return home(number).cloneAdjusted(4); }

}  // namespace

int Translator::float_size() const { return field(op_->bits, 25, 25) == 0 ? 4 : 8; }

void Translator::require_fpu() {
    if (std::exchange(has_fpu_, true)) return;
    as_.cmp(in_hart(offsetof(Hart, floats), 1), Hart::Floats::dirty);
    as_.jne(give_up());
}

/// The host rounds as frm says, if it has that mode.
bool Translator::require_rounding() {
    const int mode = op_->funct3;
    const int last = static_cast<int>(soft::Rounding::up);
    if (mode > last && mode != dynamic_rounding) return false;
    if (can_round_[mode]) return true;
    can_round_[mode] = true;
    as_.cmp(in_hart(offsetof(Hart, frm), 1), std::min(mode, last));
    mode == dynamic_rounding ? as_.ja(give_up()) : as_.jne(give_up());
    return true;
}

void Translator::require_box(int number) {
    if (is_boxed_[number]) return;
    is_boxed_[number] = true;
    as_.cmp(box_of(number), -1);
    as_.jne(give_up());
}

/// Its own, or else the one that was used longest ago.
Translator::Copy& Translator::copy_for(int number) {
    auto* copy = std::ranges::find(copies_, number, &Copy::number);
    if (copy == copies_.end()) *(copy = std::ranges::min_element(copies_, {}, &Copy::used_by)) = {number};
    copy->used_by = op_;
    return *copy;
}

/// The lower bytes of a register. For arithmetic, floating() has made sure that a single is boxed.
x86::Xmm Translator::f(int number, int size) {
    Copy& copy = copy_for(number);
    if (copy.size < size) as_.emit(size == 4 ? Id::kIdVmovss : Id::kIdVmovsd, register_of(copy), home(number, size));
    copy.size = std::max(copy.size, size);
    return register_of(copy);
}

/// Sets rd, also in the hart, so that the block can be left at any point.
void Translator::set_f(const asmjit::Operand& value, int size) {
    Copy& copy = copy_for(op_->rd);
    copy.size = size;
    const Id move = size == 4 ? Id::kIdVmovd : Id::kIdVmovq;
    as_.emit(x86::Reg::isXmm(value) ? Id::kIdVmovaps : move, register_of(copy), value);
    as_.emit(move, home(op_->rd, size), register_of(copy));
    if (size == 4 && !is_boxed_[op_->rd]) as_.mov(box_of(op_->rd), -1);
    is_boxed_[op_->rd] = size == 4;
}

/// To the result in xmm0.
void Translator::set_unless_nan() {
    as_.emit(sized(Id::kIdVucomiss, Id::kIdVucomisd), x86::xmm0, x86::xmm0);
    as_.jp(give_up());
    set_f(x86::xmm0, float_size());
}

bool Translator::floating() {
    enum { add, subtract, multiply, divide, sign, extreme, other_format = 8, root = 11, order = 20 };
    enum { to_word = 24, from_word = 26, to_bits = 28, from_bits = 30 };
    const bool is_fused = op_->rs3 != reg::zero;
    const std::uint32_t funct5 = field(op_->bits, 31, 27);
    require_fpu();
    uses_floats_ = true;
    const bool takes_singles =
        is_fused ? float_size() == 4 : funct5 != to_bits && (float_size() == 4) != (funct5 == other_format);
    for (const int source : {op_->rs1, op_->rs2, op_->rs3}) {
        if (takes_singles && source >= reg::f0) require_box(source);
    }
    if (is_fused) return fuse();
    switch (funct5) {
        case add: return arithmetic(sized(Id::kIdVaddss, Id::kIdVaddsd));
        case subtract: return arithmetic(sized(Id::kIdVsubss, Id::kIdVsubsd));
        case multiply: return arithmetic(sized(Id::kIdVmulss, Id::kIdVmulsd));
        case divide: return arithmetic(sized(Id::kIdVdivss, Id::kIdVdivsd));
        case root: return arithmetic(sized(Id::kIdVsqrtss, Id::kIdVsqrtsd));
        case other_format: return convert();
        case to_word: return to_integer();
        case from_word: return from_integer();
        case sign: inject_sign(); break;
        case extreme: choose(); break;
        case order: compare_floats(); break;
        case from_bits: set_f(x(op_->rs1), 4); break;
        default:
            if (op_->funct3 != 0) return false;  // fclass
            as_.vmovd(x86::eax, f(op_->rs1, 4));
            set_result(x86::eax);
    }
    return true;
}

bool Translator::arithmetic(Id id) {
    if (!require_rounding()) return false;
    const x86::Xmm first = f(op_->rs1, float_size());
    as_.emit(id, x86::xmm0, first, op_->rs2 == reg::zero ? first : f(op_->rs2, float_size()));
    set_unless_nan();
    return true;
}

bool Translator::fuse() {
    // By opcode: fmadd, fmsub, fnmsub and fnmadd. The last two have each other's names on the host.
    const std::array ids{sized(Id::kIdVfmadd231ss, Id::kIdVfmadd231sd), sized(Id::kIdVfmsub231ss, Id::kIdVfmsub231sd),
                         sized(Id::kIdVfnmadd231ss, Id::kIdVfnmadd231sd),
                         sized(Id::kIdVfnmsub231ss, Id::kIdVfnmsub231sd)};
    if (!require_rounding()) return false;
    const x86::Xmm first = f(op_->rs1, float_size());
    const x86::Xmm second = f(op_->rs2, float_size());
    as_.vmovaps(x86::xmm0, f(op_->rs3, float_size()));
    as_.emit(ids.at(field(op_->bits, 3, 2)), x86::xmm0, first, second);
    set_unless_nan();
    return true;
}

void Translator::inject_sign() {
    enum { same, opposite, product };
    const int size = float_size();
    const x86::Xmm first = f(op_->rs1, size);
    const x86::Xmm second = f(op_->rs2, size);
    if (op_->funct3 == same && op_->rs1 == op_->rs2) return set_f(first, size);
    // xmm1 gets the sign bit if the first has to change its own.
    as_.vpcmpeqd(x86::xmm0, x86::xmm0, x86::xmm0);
    as_.vpsllq(x86::xmm0, x86::xmm0, 8 * size - 1);
    op_->funct3 == product ? as_.vmovaps(x86::xmm1, second) : as_.vxorps(x86::xmm1, first, second);
    as_.emit(op_->funct3 == opposite ? Id::kIdVandnps : Id::kIdVandps, x86::xmm1, x86::xmm1, x86::xmm0);
    as_.vxorps(x86::xmm0, first, x86::xmm1);
    set_f(x86::xmm0, size);
}

/// Of two zeros the host gives the second, so both orders are tried and their signs joined.
void Translator::choose() {
    const bool is_max = op_->funct3 == 1;
    const Id id = is_max ? sized(Id::kIdVmaxss, Id::kIdVmaxsd) : sized(Id::kIdVminss, Id::kIdVminsd);
    const x86::Xmm first = f(op_->rs1, float_size());
    const x86::Xmm second = f(op_->rs2, float_size());
    as_.emit(sized(Id::kIdVucomiss, Id::kIdVucomisd), first, second);
    as_.jp(give_up());
    as_.emit(id, x86::xmm0, first, second);
    as_.emit(id, x86::xmm1, second, first);
    as_.emit(is_max ? Id::kIdVandps : Id::kIdVorps, x86::xmm0, x86::xmm0, x86::xmm1);
    set_f(x86::xmm0, float_size());
}

void Translator::compare_floats() {
    constexpr std::array orders{x86::VCmpImm::kLE_OS, x86::VCmpImm::kLT_OS, x86::VCmpImm::kEQ_OQ};
    const x86::Xmm first = f(op_->rs1, float_size());
    const x86::Xmm second = f(op_->rs2, float_size());
    as_.emit(sized(Id::kIdVcmpss, Id::kIdVcmpsd), x86::xmm0, first, second, asmjit::Imm(orders.at(op_->funct3)));
    as_.vmovd(x86::eax, x86::xmm0);
    as_.and_(x86::eax, 1);
    set_result(x86::eax);
}

bool Translator::to_integer() {
    const bool truncates = op_->funct3 == static_cast<int>(soft::Rounding::towards_zero);
    const bool is_unsigned = field(op_->bits, 20, 20) != 0;
    if (!truncates && !require_rounding()) return false;
    const x86::Xmm value = f(op_->rs1, float_size());
    if (is_unsigned) {
        // The host converts only to signed integers, so the number must be from 0 to 2^30, as its upper bits tell.
        constexpr auto double_limit = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(0x1p30) >> 32);
        as_.vpextrd(x86::eax, value, float_size() / 8);
        as_.cmp(x86::eax, float_size() == 4 ? std::bit_cast<std::uint32_t>(0x1p30F) : double_limit);
        as_.ja(give_up());
    }
    as_.emit(truncates ? sized(Id::kIdVcvttss2si, Id::kIdVcvttsd2si) : sized(Id::kIdVcvtss2si, Id::kIdVcvtsd2si),
             x86::eax, value);
    as_.cmp(x86::eax, INT32_MIN);  // its answer to all that does not fit
    as_.je(give_up());
    set_result(x86::eax);
    return true;
}

bool Translator::from_integer() {
    const bool is_unsigned = field(op_->bits, 20, 20) != 0;
    if (!require_rounding()) return false;
    const x86::Gp value = in_register(op_->rs1, x86::eax);
    as_.vxorps(x86::xmm0, x86::xmm0, x86::xmm0);
    as_.emit(sized(Id::kIdVcvtsi2ss, Id::kIdVcvtsi2sd), x86::xmm0, x86::xmm0,
             is_unsigned ? x86::Gp(value.r64()) : value);
    set_f(x86::xmm0, float_size());
    return true;
}

bool Translator::convert() {
    if (!require_rounding()) return false;
    const x86::Xmm value = f(op_->rs1, float_size() == 4 ? 8 : 4);
    as_.emit(sized(Id::kIdVcvtsd2ss, Id::kIdVcvtss2sd), x86::xmm0, value, value);
    set_unless_nan();
    return true;
}

}  // namespace twinbed::mcu::jit
