#include "formats/runtime/embedded.h"

#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata; .globl " #name ", " #name "_end; " #name ": .incbin \"" path "\"; " #name \
            "_end: .byte 0; .popsection")

EMBED(runtime_lookup_h, RUNTIME_SOURCES "/lookup.h");
EMBED(runtime_fmu_h, RUNTIME_SOURCES "/fmu.h");
EMBED(runtime_fmu_c, RUNTIME_SOURCES "/fmu.c");
EMBED(runtime_so, RUNTIME_BINARIES "/fmu.so");
EMBED(runtime_dll, RUNTIME_BINARIES "/fmu.dll");
