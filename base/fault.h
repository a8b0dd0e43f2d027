/* How every layer says what went wrong. A function that can fail takes a Fault last and returns false or
 * NULL. The first fault stands, so a caller may run several steps and check once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Bytes in a column's name, with its terminator. */
enum { NAME_SIZE = 96 };

typedef enum {
    FAULT_NONE,
    FAULT_UNREADABLE, /* not JSON, not a table */
    FAULT_UNUSABLE,   /* readable, but wrong, ambiguous or past a limit */
    FAULT_TOO_LARGE,  /* too many bytes */
    FAULT_NOT_FOUND,
    FAULT_CONFLICT,    /* with the state of something stored */
    FAULT_BUSY,        /* no room at the moment */
    FAULT_UNAVAILABLE, /* something that the work needs is away */
    FAULT_NO_SPACE,
    FAULT_CANCELLED,
    FAULT_INTERNAL,
} FaultKind;

typedef struct {
    FaultKind kind;
    size_t row;             /* from 1; 0 if no row is to blame */
    char column[NAME_SIZE]; /* or empty */
    char pointer[160];      /* a JSON pointer to the member to blame, or empty */
    char detail[1024];      /* a sentence for the user: the cause and the way out */
} Fault;

/* Each records a fault, unless one stands already, and returns false: `return fault_set(...)`. */
PRINTF_LIKE(3) bool fault_set(Fault *fault, FaultKind kind, const char *format, ...);
PRINTF_LIKE(5)
bool fault_in_cell(Fault *fault, FaultKind kind, size_t row, const char *column, const char *format, ...);
PRINTF_LIKE(3) bool fault_in_member(Fault *fault, const char *pointer, const char *format, ...);
bool fault_no_memory(Fault *fault);
