#pragma once

#include <stdint.h>

#include "kernels.h"

// Each driver runs one job, and returns when its sums are in memory.

struct dimension_registers {
    uint32_t oc, iw, ih, ic, kh, kw;
};

struct vanilla_registers {
    uint32_t ifmap, weights, result;
    struct dimension_registers dimensions;
    uint32_t control;
};

struct qvanilla_registers {
    uint32_t ifmap, weights, bias, result;
    struct dimension_registers dimensions;
    int32_t i_zp, k_zp;
    uint32_t control;
    uint32_t status;  ///< only QVanillaT has it
};

enum { status_done = 1 };

/// Neither the compiler nor the core may move an access to memory or to a register across this.
INLINE void fence(void) { __asm__ volatile("fence iorw, iorw" ::: "memory"); }

INLINE void set_dimensions(volatile struct dimension_registers* registers, const struct window* w,
                           const struct job* job) {
    registers->oc = w->out.channels;
    registers->iw = job->width;
    registers->ih = job->height;
    registers->ic = w->in.channels;
    registers->kh = w->height;
    registers->kw = w->width;
}

INLINE void start_job(volatile uint32_t* control) {
    fence();
    *control = 1;
    fence();
}

/// Vanilla finishes inside the store that starts it.
INLINE void run_vanilla(uintptr_t base, const struct window* w, const struct job* job, const float* planes,
                        const float* weights, float* sums) {
    volatile struct vanilla_registers* registers = (volatile struct vanilla_registers*)base;
    registers->ifmap = (uintptr_t)planes;
    registers->weights = (uintptr_t)weights;
    registers->result = (uintptr_t)sums;
    set_dimensions(&registers->dimensions, w, job);
    start_job(&registers->control);
}

/// So does QVanilla.
INLINE void run_qvanilla(uintptr_t base, const struct window* w, const struct job* job, const int8_t* planes,
                         const int8_t* weights, const int32_t* bias, int32_t* sums) {
    volatile struct qvanilla_registers* registers = (volatile struct qvanilla_registers*)base;
    registers->ifmap = (uintptr_t)planes;
    registers->weights = (uintptr_t)weights;
    registers->bias = (uintptr_t)bias;
    registers->result = (uintptr_t)sums;
    set_dimensions(&registers->dimensions, w, job);
    registers->i_zp = w->zero;
    registers->k_zp = 0;
    start_job(&registers->control);
}

INLINE void run_qvanilla_timed(uintptr_t base, const struct window* w, const struct job* job, const int8_t* planes,
                               const int8_t* weights, const int32_t* bias, int32_t* sums) {
    volatile struct qvanilla_registers* registers = (volatile struct qvanilla_registers*)base;
    run_qvanilla(base, w, job, planes, weights, bias, sums);
    while (!(registers->status & status_done)) continue;
    fence();
}
