/* The loader puts every segment in place, so nothing is copied from ROM to RAM. */
INCLUDE memory.ld
ENTRY(_start)

SECTIONS {
    .text : { KEEP(*(.text.reset)) *(.text .text.*) } > rom
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > rom
    .data : { *(.data .data.* .sdata .sdata.*) } > ram
    .bss : ALIGN(4) {
        _bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(4);
        _bss_end = .;
    } > ram
    /DISCARD/ : { *(.eh_frame) }

    _end = _bss_end;
    _heap_start = _bss_end;
    _stack_top = (ORIGIN(ram) + LENGTH(ram)) & ~15;
}
