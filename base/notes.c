#include "base/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_SIZE = 1024 };

static void append(Notes *notes, Note content)
{
    Note *note = ARENA_NEW(&notes->arena, Note, 1);
    if (notes->arena.failed)
        return;
    *note = content;
    *(notes->last ? &notes->last->next : &notes->first) = note;
    notes->last = note;
}

static void append_numbers(Notes *notes, NoteKind kind, const char *name, const double *numbers, size_t count)
{
    double *copy = notes ? ARENA_UNSET(&notes->arena, double, count) : NULL;
    if (!copy)
        return;
    if (count > 0)
        memcpy(copy, numbers, count * sizeof *copy);
    append(notes, (Note){.kind = kind, .name = name, .numbers = copy, .count = count});
}

static void append_text(Notes *notes, NoteKind kind, const char *name, const char *format, va_list arguments)
{
    char *text = notes ? ARENA_UNSET(&notes->arena, char, TEXT_SIZE) : NULL;
    if (!text)
        return;
    vsnprintf(text, TEXT_SIZE, format, arguments);
    append(notes, (Note){.kind = kind, .name = name, .text = text});
}

void notes_number(Notes *notes, const char *name, double number)
{
    append_numbers(notes, NOTE_NUMBER, name, &number, 1);
}

void notes_numbers(Notes *notes, const char *name, const double *numbers, size_t count)
{
    append_numbers(notes, NOTE_NUMBERS, name, numbers, count);
}

void notes_text(Notes *notes, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_text(notes, NOTE_TEXT, name, format, arguments);
    va_end(arguments);
}

void notes_warn(Notes *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_text(notes, NOTE_WARNING, NULL, format, arguments);
    va_end(arguments);
}

void notes_clear(Notes *notes)
{
    arena_clear(&notes->arena);
    *notes = (Notes){0};
}
