// The MCU's part of the pipeline. It reads a count and that many floats from the UART, and answers with their sum and
// the greatest of them.

#include <stdint.h>

#include "uart_base.h"

struct uart {
    uint32_t data, level, room;
};

static volatile struct uart* const uart = (struct uart*)UART_BASE;

union word {
    uint32_t bits;
    float number;
};

static union word receive(void) {
    union word word = {0};
    for (int shift = 0; shift < 32; shift += 8) {
        while (uart->level == 0) continue;
        word.bits |= uart->data << shift;
    }
    return word;
}

static void send(union word word) {
    for (int shift = 0; shift < 32; shift += 8) {
        while (uart->room == 0) continue;
        uart->data = word.bits >> shift;
    }
}

int main(void) {
    union word sum = {0};
    union word greatest = {.number = -__builtin_inff()};
    for (uint32_t left = receive().bits; left > 0; --left) {
        const float number = receive().number;
        sum.number += number;
        if (number > greatest.number) greatest.number = number;
    }
    send(sum);
    send(greatest);
    return 0;
}
