// Compiled into every program: the work-item functions, and what aoc makes a kernel call.

#include "../runner/abi.h"

#define INLINE __attribute__((always_inline))
#define BUILT_IN __attribute__((always_inline, overloadable))

struct TwinbedState twinbed_state;
static struct TwinbedState* const state = &twinbed_state;

BUILT_IN uint32_t get_work_dim(void) { return state->dimensions; }
BUILT_IN uint64_t get_local_id(uint32_t axis) { return axis < 3 ? state->local_id[axis] : 0; }
BUILT_IN uint64_t get_group_id(uint32_t axis) { return axis < 3 ? state->group_id[axis] : 0; }
BUILT_IN uint64_t get_local_size(uint32_t axis) { return axis < 3 ? state->local_size[axis] : 1; }
BUILT_IN uint64_t get_global_size(uint32_t axis) { return axis < 3 ? state->global_size[axis] : 1; }
BUILT_IN uint64_t get_global_offset(uint32_t axis) { return axis < 3 ? state->global_offset[axis] : 0; }
BUILT_IN uint64_t get_num_groups(uint32_t axis) { return get_global_size(axis) / get_local_size(axis); }
BUILT_IN uint64_t get_global_id(uint32_t axis) {
    return get_global_offset(axis) + get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
}
BUILT_IN void barrier(uint32_t flags) { state->barrier(); }

// The first work-item does an asynchronous copy, and the others must not get ahead of it.
INLINE void twinbed_wait_group_events(int count, void* events) { state->barrier(); }

__attribute__((noreturn, noinline, cold)) static void fail(int64_t offset, uint64_t bytes, uint64_t size, int object,
                                                           int is_store, int place) {
    const struct TwinbedFault fault = {offset, bytes, size, object, is_store, place};
    state->fault(&fault);
    __builtin_unreachable();
}

// The memory moves whole words, and those that were used lately are still at hand.
INLINE static void touch(struct TwinbedRegion* region, uint64_t word, int is_store) {
    const uint64_t hash = word * 0x9E3779B97F4A7C15;
    uint64_t* entry = is_store ? &region->write_cache[hash >> (64 - twinbed_write_cache_bits)]
                               : &region->read_cache[hash >> (64 - twinbed_read_cache_bits)];
    if (*entry == word) return;
    *entry = word;
    ++region->words[is_store];
}

INLINE static void check(char* base, uint64_t size, int object, char* at, uint64_t bytes, int is_store, int place) {
    const uint64_t offset = (uint64_t)at - (uint64_t)base;
    if (bytes == 0) return;
    if (offset >= size || bytes > size - offset) fail((int64_t)offset, bytes, size, object, is_store, place);
    if (object >= twinbed_most_arguments) return;
    const uint64_t last = ((uint64_t)at + bytes - 1) >> twinbed_word_bits;
    for (uint64_t word = (uint64_t)at >> twinbed_word_bits; word <= last; ++word)
        touch(&state->regions[object], word, is_store);
}

// A pointer that went through memory or an integer is taken to belong to the nearest argument.
__attribute__((noinline)) static void check_nearest(char* at, uint64_t bytes, int is_store, int place) {
    int nearest = -1;
    uint64_t least = UINT64_MAX;
    for (uint32_t number = 0; number < state->arguments; ++number) {
        const uint64_t start = (uint64_t)state->regions[number].base;
        const uint64_t end = start + state->regions[number].size;
        const uint64_t address = (uint64_t)at;
        const uint64_t distance = address < start ? start - address : address >= end ? address - end + 1 : 0;
        if (start != 0 && distance < least) least = distance, nearest = (int)number;
    }
    const int is_on_board = (uint64_t)at - (uint64_t)state->board_memory < state->board_memory_size;
    if (nearest < 0 || (least > 0 && !is_on_board)) return;
    check(state->regions[nearest].base, state->regions[nearest].size, nearest, at, bytes, is_store, place);
}

INLINE void twinbed_access(char* base, uint64_t size, int object, char* at, uint64_t bytes, int is_store, int place) {
    if (object < 0) return check_nearest(at, bytes, is_store, place);
    check(base, size, object, at, bytes, is_store, place);
}

INLINE uint64_t twinbed_hide(uint64_t index) { return index; }

INLINE uint64_t twinbed_size_of(int argument) { return state->regions[argument].size; }

// `done` counts the iterations since the loop was entered.
INLINE uint64_t twinbed_iterate(int loop, uint64_t done, uint64_t unroll) {
    ++state->loops[loop].iterations;
    state->loops[loop].trips += done % unroll == 0;
    return done + 1;
}
