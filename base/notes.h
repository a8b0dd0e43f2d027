/* What a fit tells the user: the values that it chose (a model's `fitted`) and its warnings.
 * Every function accepts NULL, which is what the fits inside a validation are given. */
#pragma once

#include "base/arena.h"
#include "base/fault.h"

typedef enum { NOTE_NUMBER, NOTE_NUMBERS, NOTE_TEXT, NOTE_WARNING } NoteKind;

typedef struct Note {
    struct Note *next;
    NoteKind kind;
    const char *name; /* a literal; NULL for a warning */
    const char *text;
    const double *numbers;
    size_t count;
} Note;

/* Starts zeroed, and keeps its notes in order. */
typedef struct {
    Arena arena;
    Note *first, *last;
} Notes;

void notes_number(Notes *notes, const char *name, double number);
void notes_numbers(Notes *notes, const char *name, const double *numbers, size_t count);
PRINTF_LIKE(3) void notes_text(Notes *notes, const char *name, const char *format, ...);
PRINTF_LIKE(2) void notes_warn(Notes *notes, const char *format, ...);
void notes_clear(Notes *notes);
