#include "base/fault.h"

#include <stdarg.h>
#include <stdio.h>

static void record(Fault *fault, FaultKind kind, size_t row, const char *column, const char *pointer,
                   const char *format, va_list arguments)
{
    if (fault->kind != FAULT_NONE)
        return;
    fault->kind = kind;
    fault->row = row;
    snprintf(fault->column, sizeof fault->column, "%s", column ? column : "");
    snprintf(fault->pointer, sizeof fault->pointer, "%s", pointer ? pointer : "");
    vsnprintf(fault->detail, sizeof fault->detail, format, arguments);
}

bool fault_set(Fault *fault, FaultKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(fault, kind, 0, NULL, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool fault_in_cell(Fault *fault, FaultKind kind, size_t row, const char *column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(fault, kind, row, column, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool fault_in_member(Fault *fault, const char *pointer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(fault, FAULT_UNUSABLE, 0, NULL, pointer, format, arguments);
    va_end(arguments);
    return false;
}

bool fault_no_memory(Fault *fault)
{
    return fault_set(fault, FAULT_BUSY, "The service ran out of memory. Try again later, or with less data.");
}
