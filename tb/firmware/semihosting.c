#include "semihosting.h"

enum operation { sys_open = 0x01, sys_close = 0x02, sys_write = 0x05, sys_read = 0x06, sys_exit_extended = 0x20 };
enum { application_exit = 0x20026 };

static uint32_t call_host(enum operation operation, uint32_t first, uint32_t second, uint32_t third) {
    const uint32_t block[] = {first, second, third};
    register uint32_t a0 __asm__("a0") = operation;
    register const uint32_t* a1 __asm__("a1") = block;
    // The host knows the call by these three words, which must be uncompressed and in one page.
    __asm__ volatile(
        ".balign 16\n"
        ".option push\n"
        ".option norvc\n"
        "slli zero, zero, 31\n"
        "ebreak\n"
        "srai zero, zero, 7\n"
        ".option pop"
        : "+r"(a0)
        : "r"(a1)
        : "memory");
    return a0;
}

static uint32_t length_of(const char* text) {
    uint32_t length = 0;
    while (text[length]) ++length;
    return length;
}

int host_open(const char* name, enum open_mode mode) {
    return (int)call_host(sys_open, (uintptr_t)name, mode, length_of(name));
}

void host_close(int handle) { call_host(sys_close, handle, 0, 0); }

uint32_t host_read(int handle, void* data, uint32_t size) { return call_host(sys_read, handle, (uintptr_t)data, size); }

uint32_t host_write(int handle, const void* data, uint32_t size) {
    return call_host(sys_write, handle, (uintptr_t)data, size);
}

void host_exit(int status) {
    for (;;) call_host(sys_exit_extended, application_exit, status, 0);
}

void print(const char* text) {
    static int console = -1;
    if (console < 0) console = host_open(":tt", open_to_write);
    host_write(console, text, length_of(text));
}

static void print_digits(uint64_t number, unsigned base) {
    char text[21];
    char* first = text + sizeof text;
    *--first = '\0';
    do {
        *--first = "0123456789abcdef"[number % base];
        number /= base;
    } while (number);
    print(first);
}

void print_decimal(uint64_t number) { print_digits(number, 10); }

void print_hex(uint32_t number) {
    print("0x");
    print_digits(number, 16);
}
