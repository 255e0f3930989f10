#pragma once

// What a compiled kernel and the program that runs it share. It is C, because aoc compiles it into every program.
// A change here needs a new version of the .aocx format.
// NOLINTBEGIN(modernize-*)

#include <stdint.h>

enum {
    twinbed_most_arguments = 256,
    twinbed_most_loops = 256,
    twinbed_word_bits = 6,
    twinbed_read_cache_bits = 10,  // 64 KiB, the default of Intel's cached load units
    twinbed_write_cache_bits = 6,
};

/// The buffer behind one pointer argument.
struct TwinbedRegion {
    char* base;
    uint64_t size;
    uint64_t words[2];  // read from the memory, and written to it
    uint64_t read_cache[1 << twinbed_read_cache_bits];
    uint64_t write_cache[1 << twinbed_write_cache_bits];
};

struct TwinbedLoop {
    uint64_t iterations;
    uint64_t trips;
};

/// An access outside its object. Objects are numbered like the arguments, and the kernel's own arrays follow them.
struct TwinbedFault {
    int64_t offset;
    uint64_t bytes;
    uint64_t object_size;
    int32_t object;
    int32_t is_store;
    int32_t place;
};

struct TwinbedState {
    uint64_t local_id[3];
    uint64_t group_id[3];
    uint64_t local_size[3];
    uint64_t global_size[3];
    uint64_t global_offset[3];
    uint32_t dimensions;
    uint32_t arguments;
    char* board_memory;
    uint64_t board_memory_size;
    void (*barrier)(void);
    void (*fault)(const struct TwinbedFault*);  // does not return
    struct TwinbedLoop loops[twinbed_most_loops];
    struct TwinbedRegion regions[twinbed_most_arguments];
};

// NOLINTEND(modernize-*)
