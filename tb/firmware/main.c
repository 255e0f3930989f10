// Runs the model once, and reports in the lines that MLonMCU parses.

#include <stdbool.h>
#include <stdint.h>

#include "model.h"
#include "semihosting.h"

enum status { status_ok = 0, status_error = 16, status_wrong_size = 17 };

// The low half may wrap between the reads of the two halves.
#define READ_COUNTER(name)                                                                                          \
    ({                                                                                                              \
        uint32_t high, low, again;                                                                                  \
        do {                                                                                                        \
            __asm__ volatile("rd" name "h %0\nrd" name " %1\nrd" name "h %2" : "=r"(high), "=r"(low), "=r"(again)); \
        } while (high != again);                                                                                    \
        (uint64_t) high << 32 | low;                                                                                \
    })

struct counts {
    uint64_t cycles, instructions;
};

/// One copy of it, so that the two counters are always read equally far apart.
__attribute__((noinline)) static struct counts read_counts(void) {
    return (struct counts){READ_COUNTER("cycle"), READ_COUNTER("instret")};
}

/// Without a file, the input keeps the zeros that the arena starts with.
static bool read_input(void) {
    const int file = host_open("input.bin", open_to_read);
    if (file < 0) return true;
    char extra;
    const bool fits = host_read(file, model.input.data, model.input.size) == 0 && host_read(file, &extra, 1) != 0;
    host_close(file);
    return fits;
}

static void run_layers(void) {
    for (int i = 0; i < model.layer_count; ++i) {
        const uint64_t start = READ_COUNTER("cycle");
        model.layers[i]();
        model.layer_cycles[i] = READ_COUNTER("cycle") - start;
    }
}

/// A host that allows no files still gets its counts.
static bool write_outputs(void) {
    const int file = host_open("output.bin", open_to_write);
    if (file < 0) return true;
    bool whole = true;
    for (int i = 0; i < model.output_count; ++i) {
        whole &= host_write(file, model.outputs[i].data, model.outputs[i].size) == 0;
    }
    host_close(file);
    return whole;
}

static void print_metric(const char* phase, const char* unit, uint64_t count) {
    print("# ");
    print(phase);
    print(unit);
    print_decimal(count);
    print("\n");
}

static void print_phase(const char* phase, struct counts start, struct counts end) {
    print_metric(phase, " Cycles: ", end.cycles - start.cycles);
    print_metric(phase, " Instructions: ", end.instructions - start.instructions);
}

static void print_layers(void) {
    for (int i = 0; i < model.layer_count; ++i) {
        print("# Layer");
        print_decimal(i);
        print(" Cycles: ");
        print_decimal(model.layer_cycles[i]);
        print("\n");
    }
}

int main(void) {
    print("Program start.\n");
    const struct counts start = read_counts();
    if (!read_input()) {
        print("input.bin does not have the size of the input tensor\n");
        return status_wrong_size;
    }
    const struct counts ready = read_counts();
    run_layers();
    const struct counts computed = read_counts();
    if (!write_outputs()) {
        print("output.bin could not be written\n");
        return status_error;
    }
    const struct counts end = read_counts();

    print_phase("Setup", start, ready);
    print_phase("Run", ready, computed);
    print_phase("Total", start, end);
    print_layers();
    print("Program finish.\n");
    return status_ok;
}
