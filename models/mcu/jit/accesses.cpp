#include "models/mcu/address_space.h"
#include "models/mcu/jit/translator.h"

namespace twinbed::mcu::jit {
namespace {

/// The entry of the page in rdx, in one of the tables of grants.
x86::Mem grant_at(std::size_t table, int size_bits = 3) {
    return x86::ptr(grants_base, x86::rdx, size_bits, static_cast<int>(table), 1 << size_bits);
}

}  // namespace

/// One check serves all the block's loads, or all its stores, that go by the same value of a register. It adds in 64
/// bits as they do, so an address that wraps around fails it.
void Translator::check_grant() {
    int from = op_->immediate;
    int to = from;
    for (const Op& op : std::span(op_, std::to_address(block_.end()))) {
        if (op.kind == op_->kind && op.rs1 == op_->rs1 &&
            std::max(to, op.immediate + op.access_size()) - std::min(from, op.immediate) <= AddressSpace::page_size) {
            from = std::min(from, op.immediate);
            to = std::max(to, op.immediate + op.access_size());
            is_granted_[&op - block_.data()] = true;
        }
        if (op.rd == op_->rs1) break;
    }
    const x86::Gp base = in_register(op_->rs1, x86::eax).r64();
    const bool writes = op_->kind == Kind::store;
    as_.lea(x86::edx, x86::ptr(base, from));
    as_.shr(x86::edx, Grants::page_bits);
    as_.lea(x86::rax, x86::ptr(base, to - 1));
    as_.cmp(x86::rax, grant_at(writes ? offsetof(Grants, writable_to) : offsetof(Grants, readable_to)));
    as_.jae(give_up());
    if (!writes) return;
    as_.sub(x86::rax, to - 1 - from);
    as_.cmp(x86::rax, grant_at(offsetof(Grants, writable_from)));
    as_.jb(give_up());
}

/// The bytes of this access, once it is sure to happen. They may go by rax.
x86::Mem Translator::reach() {
    if (op_->rd >= reg::f0 || op_->rs2 >= reg::f0) require_fpu();
    if (!is_granted_[op_ - block_.data()]) check_grant();
    if (around_.has_waits) {
        as_.lea(x86::edx, x86::ptr(in_register(op_->rs1, x86::eax).r64(), op_->immediate));
        as_.shr(x86::edx, Grants::page_bits);
        as_.movzx(x86::edx, grant_at(offsetof(Grants, wait), 1));
        as_.mov(x86::rax, &op_->waited);
        as_.add(x86::qword_ptr(x86::rax), x86::rdx);
        as_.shl(x86::edx, retired_bits);
        as_.sub(meter, x86::rdx);
    }
    return x86::ptr(memory_base, in_register(op_->rs1, x86::eax).r64(), 0, op_->immediate, op_->access_size());
}

void Translator::load() {
    const x86::Mem bytes = reach();
    if (op_->rd >= reg::f0) return set_f(bytes, op_->access_size());
    const x86::Gp value = result_place();
    as_.emit(op_->access_size() == 4 ? Id::kIdMov : op_->funct3 < 4 ? Id::kIdMovsx : Id::kIdMovzx, value, bytes);
    set_result(value);
}

void Translator::store() {
    const int size = op_->access_size();
    const x86::Mem bytes = reach();
    if (op_->rs2 >= reg::f0) {
        as_.emit(size == 4 ? Id::kIdVmovss : Id::kIdVmovsd, bytes, f(op_->rs2, size));
        return;
    }
    const x86::Gp value = in_register(op_->rs2, x86::edx);
    as_.mov(bytes, size == 1 ? x86::Gp(value.r8()) : size == 2 ? x86::Gp(value.r16()) : value);
}

}  // namespace twinbed::mcu::jit
