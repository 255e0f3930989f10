#pragma once

#include <stdint.h>

// What the generated model.c gives to main.c, and the macros that it is written in.

struct buffer {
    void* data;
    uint32_t size;
};

struct model {
    struct buffer input;
    int output_count;
    const struct buffer* outputs;
    int layer_count;
    void (*const* layers)(void);
    uint64_t* layer_cycles;
};

extern const struct model model;

/// A layer keeps its own function and name, so that a profile shows it.
#define LAYER __attribute__((noipa)) static void

/// An array whose bytes are in constants.bin. As C, they would take most of the time to compile.
#define CONSTANT(type, name, offset, size)                                                               \
    __asm__(".pushsection .rodata\n.balign 4\n" #name ": .incbin \"constants.bin\", " #offset ", " #size \
            "\n"                                                                                         \
            ".popsection");                                                                              \
    extern const type name[(size) / sizeof(type)]
