// What runs before and after main, in place of a C library.

#include <stddef.h>
#include <stdint.h>

#include "semihosting.h"

extern uint32_t _bss_start[], _bss_end[];

int main(void);

// GCC may call these two even in a freestanding program.
void* memset(void* to, int value, size_t size) {
    for (size_t i = 0; i < size; ++i) ((char*)to)[i] = (char)value;
    return to;
}

void* memcpy(void* to, const void* from, size_t size) {
    for (size_t i = 0; i < size; ++i) ((char*)to)[i] = ((const char*)from)[i];
    return to;
}

static _Noreturn void finish(int status) {
    print(status < 0 ? "MLONMCU EXIT: -" : "MLONMCU EXIT: ");
    print_decimal(status < 0 ? -status : status);
    print("\n");
    host_exit(status);
}

__attribute__((used)) static void report_trap(uint32_t cause, uint32_t pc) {
    print("EXCEPTION: cause ");
    print_decimal(cause);
    print(" at ");
    print_hex(pc);
    print("\n");
    finish(-1);
}

// It takes a new stack, since the old one may be what caused the trap.
__attribute__((naked, used, aligned(4))) static void trap_handler(void) {
    __asm__(
        "la sp, _stack_top\n"
        "csrr a0, mcause\n"
        "csrr a1, mepc\n"
        "tail report_trap");
}

__attribute__((used)) static void run_program(void) {
    for (uint32_t* word = _bss_start; word != _bss_end; ++word) *word = 0;
    finish(main());
}

__attribute__((naked, section(".text.reset"))) void _start(void) {
    __asm__(
        "la sp, _stack_top\n"
        "la t0, trap_handler\n"
        "csrw mtvec, t0\n"
        "li t0, 1 << 13\n"  // mstatus.FS = initial, which turns the FPU on
        "csrs mstatus, t0\n"
        "csrw fcsr, zero\n"
        "tail run_program");
}
