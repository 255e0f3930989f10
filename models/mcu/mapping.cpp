#include "models/mcu/mapping.h"

#include <new>

#include <sys/mman.h>
#include <unistd.h>

namespace twinbed::mcu {

Mapping::Mapping(std::size_t size) {
    void* start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    bytes_ = {static_cast<std::uint8_t*>(start), size};
}

Mapping::~Mapping() { munmap(bytes_.data(), bytes_.size()); }

bool Mapping::open(std::size_t offset, std::size_t size, Use use) const {
    const std::size_t before = offset % sysconf(_SC_PAGESIZE);
    return mprotect(data() + offset - before, before + size,
                    PROT_READ | (use == Use::write ? PROT_WRITE : PROT_EXEC)) == 0;
}

}  // namespace twinbed::mcu
