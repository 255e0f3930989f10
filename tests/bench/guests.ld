/* Data gets pages of its own: both simulators are slower where a page holds code too. QEMU starts at the first byte. */
ENTRY(_start)
SECTIONS {
    .text 0x80000000 : { *(.text._start) *(.text*) *(.rodata* .srodata*) }
    .data 0x80100000 : { *(.data* .sdata*) }
    .bss : { *(.sbss* .bss*) }
}
