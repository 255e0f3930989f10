#include "models/core/arena.h"

#include <cstdint>
#include <memory_resource>
#include <vector>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace twinbed {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = 2 << 20;

class HugePages final : public std::pmr::memory_resource {
    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        void* block = ::operator new (bytes, std::align_val_t{bytes < huge_page ? alignment : huge_page});
        if (bytes >= huge_page) madvise(block, bytes, MADV_HUGEPAGE);
        return block;
    }

    void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace

void* allocate_for_good(std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
    // Each block has guards of its own then.
    static auto* blocks = new std::vector<void*>;
    return blocks->emplace_back(::operator new (bytes, std::align_val_t{cache_line}));
#else
    // Never deleted, because packets may be released as the process ends.
    static auto* arena = new std::pmr::monotonic_buffer_resource(new HugePages);
    return arena->allocate(bytes, cache_line);
#endif
}

void move_heap_to_huge_pages() {
    constexpr int collapse = 25;  // MADV_COLLAPSE of Linux 6.1, which older headers lack
    auto* end = static_cast<char*>(sbrk(0));
    const std::size_t excess = reinterpret_cast<std::uintptr_t>(end) % huge_page;
    const std::size_t size = mallinfo2().arena;
    if (size < excess + huge_page) return;
    const std::size_t length = (size - excess) / huge_page * huge_page;
    madvise(end - excess - length, length, collapse);
}

}  // namespace twinbed
