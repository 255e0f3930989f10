#include <cstring>

#include "models/mcu/address_space.h"
#include "models/mcu/isa/hart.h"

namespace twinbed::mcu {
namespace memory {

template <bool Writes>
bool is_granted(const Grants& grants, std::int64_t address, std::int64_t size) {
    const std::size_t page = address >> Grants::page_bits;
    if (!Writes) return address + size <= grants.readable_to[page];
    return address >= grants.writable_from[page] && address + size <= grants.writable_to[page];
}

template <class Value, bool IsFloat, bool Writes>
void move(Hart& hart, const Op* op, std::uint32_t address) {
    std::uint8_t* place = hart.memory + address;
    auto value = static_cast<Value>(hart.registers[op->rs2]);
    if constexpr (Writes) {
        std::memcpy(place, &value, sizeof value);
    } else {
        std::memcpy(&value, place, sizeof value);
        hart.registers[op->rd] = !IsFloat            ? static_cast<std::uint32_t>(value)
                                 : sizeof value == 4 ? value | nan_box
                                                     : value;
    }
}

template <class Value, bool IsFloat, bool Writes>
[[gnu::noinline]] std::int64_t access_slowly(Hart& hart, Op* op, std::int64_t budget) {
    if (IsFloat && !hart.use_floats()) return stop_before(hart, op, budget);
    const std::uint32_t address = hart.x(op->rs1) + op->immediate;
    const std::optional<int> wait = hart.space->ask_for(address, sizeof(Value), Writes);
    if (!wait) return stop_before(hart, op, budget);
    move<Value, IsFloat, Writes>(hart, op, address);
    op->waited += *wait;
    return next(hart, op, budget - *wait);
}

template <class Value, bool IsFloat, bool Writes>
std::int64_t access(Hart& hart, Op* op, std::int64_t budget) {
    const std::uint32_t address = hart.x(op->rs1) + op->immediate;
    if (!is_granted<Writes>(*hart.grants, address, sizeof(Value)) || (IsFloat && hart.floats != Hart::Floats::dirty))
        [[unlikely]]
        return access_slowly<Value, IsFloat, Writes>(hart, op, budget);
    const int wait = hart.grants->wait[address >> Grants::page_bits];
    if (wait > 0) op->waited += wait;
    move<Value, IsFloat, Writes>(hart, op, address);
    return next(hart, op, budget - wait);
}

template <class Value, bool IsFloat = false>
constexpr Operation load(std::uint32_t funct3) {
    return {0x707F,     funct3 << 12 | (IsFloat ? 0x07 : 0x03), IsFloat ? "fx--" : "xx--", Operation::Immediate::i,
            Kind::load, access<Value, IsFloat, false>};
}

template <class Value, bool IsFloat = false>
constexpr Operation store(std::uint32_t funct3) {
    return {0x707F,
            funct3 << 12 | (IsFloat ? 0x27 : 0x23),
            IsFloat ? "-xf-" : "-xx-",
            Operation::Immediate::s,
            Kind::store,
            access<Value, IsFloat, true>};
}

constexpr Operation atomic(Atomic which) {
    const std::uint32_t no_rs2 = which == Atomic::load_reserved ? 0x01F0'0000 : 0;
    return {0xF800'707F | no_rs2,
            static_cast<std::uint32_t>(which) << 27 | 0x202F,
            "xxx-",
            Operation::Immediate::none,
            Kind::atomic,
            stop_before};
}

constexpr std::array table{
    load<std::int8_t>(0),          load<std::int16_t>(1),
    load<std::uint32_t>(2),        load<std::uint8_t>(4),
    load<std::uint16_t>(5),        load<std::uint32_t, true>(2),
    load<std::uint64_t, true>(3),  store<std::uint8_t>(0),
    store<std::uint16_t>(1),       store<std::uint32_t>(2),
    store<std::uint32_t, true>(2), store<std::uint64_t, true>(3),
    atomic(Atomic::add),           atomic(Atomic::swap),
    atomic(Atomic::load_reserved), atomic(Atomic::store_conditional),
    atomic(Atomic::bit_xor),       atomic(Atomic::bit_or),
    atomic(Atomic::bit_and),       atomic(Atomic::min),
    atomic(Atomic::max),           atomic(Atomic::min_unsigned),
    atomic(Atomic::max_unsigned),
};

}  // namespace memory

std::span<const Operation> memory_operations() { return memory::table; }

}  // namespace twinbed::mcu
