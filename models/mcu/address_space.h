#pragma once

#include <bitset>
#include <cstdlib>
#include <memory>
#include <span>
#include <unordered_map>

#include "models/core/scope.h"
#include "models/mcu/memory_map.h"

namespace twinbed::mcu {

/// The MCU's memories. Two tables give the core direct pointers to their pages, as DMI would. A page is left out of
/// them while something more has to happen on an access: wait states, a watch, or noticing a change of code.
class AddressSpace : Pinned {
public:
    static constexpr std::uint32_t page_size = 4096;

    struct Place {
        std::uint8_t* bytes = nullptr;
        int wait = 0;
    };

    /// Addresses whose accesses are to go through the core.
    struct Watch : Extent {
        bool reads = false;
        bool writes = false;
    };

    explicit AddressSpace(const std::vector<Region>& regions);

    std::uint8_t* const* readable() const { return readable_.get(); }
    std::uint8_t* const* writable() const { return writable_.get(); }

    /// For a load or store that the tables do not serve. It is empty unless moving the bytes is all that there is to
    /// do.
    Place find_plain(std::uint32_t address, int size, bool writes);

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
    /// The system backs such memory only where it is touched.
    struct Free {
        void operator()(void* memory) const { std::free(memory); }
    };
    template <class T>
    using Zeroed = std::unique_ptr<T, Free>;

    struct Memory : Region {
        Zeroed<std::uint8_t> bytes{};
        std::vector<std::uint32_t> written_to{};  // for each page, an address up to which it has been written

        std::uint8_t* at(std::int64_t address) const { return bytes.get() + (address - start); }
        std::size_t page_of(std::int64_t address) const { return address / page_size - start / page_size; }
    };

    template <class T>
    static Zeroed<T> allocate(std::size_t count);

    const Memory* find(std::int64_t address) const;
    bool is_watched(std::uint32_t address, std::int64_t size, bool writes) const;
    bool is_code(std::uint32_t address, std::int64_t size) const;
    void note_write(std::uint32_t address, std::int64_t size);

    std::vector<Memory> memories_;
    Zeroed<std::uint8_t*> readable_;
    Zeroed<std::uint8_t*> writable_;
    std::vector<Watch> watches_;
    std::unordered_map<std::uint32_t, std::bitset<page_size / 2>> code_;  // by page, a bit for every two bytes
    bool code_has_changed_ = false;
};

}  // namespace twinbed::mcu
