#pragma once

#include <array>
#include <bitset>
#include <span>
#include <unordered_map>

#include "models/mcu/mapping.h"
#include "models/mcu/memory_map.h"

namespace twinbed::mcu {

/// For each page, what an access that begins in it may touch if moving the bytes is all that there is to do, as DMI
/// would grant it. That may reach into the next page. It is nothing until the page has been asked for.
struct Grants {
    static constexpr int page_bits = 12;

    template <class T>
    using ByPage = std::array<T, std::size_t{1} << (32 - page_bits)>;

    ByPage<std::int64_t> readable_to;
    ByPage<std::int64_t> writable_from;
    ByPage<std::int64_t> writable_to;
    ByPage<std::uint16_t> wait;
};

/// The MCU's memories, which lie as far apart in the host's addresses as in its own. The core reaches them directly,
/// except where something more has to happen: a watch, noticing a change of code, or a page's first write.
class AddressSpace : Pinned {
public:
    static constexpr std::int64_t page_size = 1 << Grants::page_bits;

    /// Addresses whose accesses are to go through the core.
    struct Watch : Extent {
        bool reads = false;
        bool writes = false;
    };

    explicit AddressSpace(const std::vector<Region>& regions);

    const Grants& grants() const { return grants_; }

    /// Where the address 0 is, or would be.
    std::uint8_t* origin() const { return bytes_.data() - extent_.start; }

    /// For a load or store that has no grant. Returns its wait states if moving the bytes is all that there is to do.
    std::optional<int> ask_for(std::uint32_t address, int size, bool writes);

    /// Null where there is no memory.
    const Region* region_at(std::uint32_t address) const;

    /// The first address of a range that is no memory, or for a write is ROM.
    std::optional<std::int64_t> first_gap(std::uint32_t address, std::int64_t size, bool writes) const;

    // Both do nothing and return false if there is a gap.
    bool read(std::uint32_t address, std::span<std::uint8_t> data) const;
    bool write(std::uint32_t address, std::span<const std::uint8_t> data);

    /// The same also into ROM, for a loader or a debugger.
    bool load(std::uint32_t address, std::span<const std::uint8_t> data);

    /// Says that instructions have been kept from these bytes.
    void mark_code(std::uint32_t address, int size);
    bool code_has_changed() const { return code_has_changed_; }
    void forget_code();

    void set_watches(std::vector<Watch> watches);

    /// The end of the last byte that was written in a range, or its start. It misses zeros at the end of a page that
    /// has had other writes.
    std::uint32_t written_up_to(Extent range) const;

private:
    struct Memory : Region {
        std::vector<std::uint32_t> written_to{};  // for each page, an address up to which it has been written

        std::size_t page_of(std::int64_t address) const { return address / page_size - start / page_size; }
    };

    /// The part of one page from which instructions have been kept.
    struct Code {
        std::bitset<page_size / 2> halves;
        std::int64_t from = INT64_MAX;
        std::int64_t to = 0;
    };

    const Memory* find(std::int64_t address) const;
    bool is_watched(std::uint32_t address, std::int64_t size, bool writes) const;
    bool is_code(std::uint32_t address, std::int64_t size) const;
    void note_write(std::uint32_t address, std::int64_t size);
    bool can_grant(const Memory& memory, std::int64_t page, bool writes) const;
    void grant(const Memory& memory, std::uint32_t address, bool writes);
    static void revoke(Grants::ByPage<std::int64_t>& ends, std::size_t page);

    std::vector<Memory> memories_;
    Extent extent_;  // from the first of them to the last
    Mapping bytes_;
    Mapping tables_{sizeof(Grants)};
    Grants& grants_ = *reinterpret_cast<Grants*>(tables_.data());
    std::vector<Watch> watches_;
    std::unordered_map<std::uint32_t, Code> code_;  // by page
    bool code_has_changed_ = false;
};

}  // namespace twinbed::mcu
