/* The other files here, and the binaries that the build makes of them, which exports hand out. */
#pragma once

/* Each is followed by a zero. The DLL is empty if the build had no compiler for Windows. */
extern const char runtime_lookup_h[], runtime_fmu_h[], runtime_fmu_c[];
extern const char runtime_so[], runtime_so_end[], runtime_dll[], runtime_dll_end[];
