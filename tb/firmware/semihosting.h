#pragma once

#include <stdint.h>

// The host's files and console.

enum open_mode { open_to_read = 1, open_to_write = 5 };

/// Returns a handle, or -1.
int host_open(const char* name, enum open_mode mode);
void host_close(int handle);

/// These two return how many bytes they did not move.
uint32_t host_read(int handle, void* data, uint32_t size);
uint32_t host_write(int handle, const void* data, uint32_t size);

_Noreturn void host_exit(int status);

void print(const char* text);
void print_decimal(uint64_t number);
void print_hex(uint32_t number);
