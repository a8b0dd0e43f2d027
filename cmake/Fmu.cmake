# The binaries that go into every FMU. They run in other programs, so they get none of the service's flags.
set(runtime ${PROJECT_SOURCE_DIR}/formats/runtime)
set(runtime_sources ${runtime}/fmu.c ${runtime}/fmu.h ${runtime}/lookup.h)
set(runtime_flags -std=c99 -O2 -Wall -Wextra -pedantic -shared -s)
set(linux_binary ${PROJECT_BINARY_DIR}/fmu.so)
set(windows_binary ${PROJECT_BINARY_DIR}/fmu.dll)

add_custom_command(OUTPUT ${linux_binary} DEPENDS ${runtime_sources} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} ${runtime_flags} -fPIC -fvisibility=hidden -o ${linux_binary} ${runtime}/fmu.c)

find_program(MINGW_CC x86_64-w64-mingw32-gcc)
if(MINGW_CC)
    add_custom_command(OUTPUT ${windows_binary} DEPENDS ${runtime_sources} ${MINGW_CC} VERBATIM
        COMMAND ${MINGW_CC} ${runtime_flags} -static-libgcc -Wl,--no-insert-timestamp -o ${windows_binary}
                ${runtime}/fmu.c)
else()
    message(WARNING "Without x86_64-w64-mingw32-gcc, exported FMUs will have no binary for Windows.")
    add_custom_command(OUTPUT ${windows_binary} COMMAND ${CMAKE_COMMAND} -E touch ${windows_binary})
endif()

add_library(fmu_files STATIC ${runtime}/embedded.c)
target_link_libraries(formats PUBLIC fmu_files)
# A compiler cache sees only the source, and would give back files as they once were.
set_target_properties(fmu_files PROPERTIES C_COMPILER_LAUNCHER "")
set_source_files_properties(${runtime}/embedded.c PROPERTIES
    COMPILE_DEFINITIONS "RUNTIME_SOURCES=\"${runtime}\";RUNTIME_BINARIES=\"${PROJECT_BINARY_DIR}\""
    OBJECT_DEPENDS "${runtime_sources};${linux_binary};${windows_binary}")

# Never built: it tells the linters how the source is compiled.
add_library(fmu_runtime OBJECT EXCLUDE_FROM_ALL ${runtime}/fmu.c)
