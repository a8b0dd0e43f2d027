/* A model's responses by name and unit, and the figures that sum an answer up. */
#pragma once

#include "engine/answers/uncertainty.h"
#include "schema/fields.h"
#include "schema/report.h"
#include "schema/table.h"

/* Finds a further model that a request names, and keeps it for as long as the request. */
typedef struct {
    const Model *(*find)(void *argument, const char *id); /* NULL after a fault */
    void *argument;
} ModelFinder;

/* What a response's unit says of how it is summed. */
typedef struct {
    double factor; /* to grams or litres, per kWh or per hour; NaN if it cannot be summed */
    bool per_work, is_volume;
    size_t stem_length; /* of its name without the unit */
} Rate;

Rate response_rate(const Response *response);
Output output_of(const Model *model, size_t response);
/* False if the model has no response of that name. */
bool output_find(const Model *model, const char *name, Output *output);
/* The response that the member `name` names; the first if it is absent. */
bool output_read(Fields *fields, const char *name, const Model *model, Output *output);

/* For a cycle that runs without load: warns if this response's total cannot count that. */
void warn_of_idling(Report *report, Output output);
/* Refuses a baseline that lacks the response. */
bool baseline_check(Fields *fields, const Model *baseline, const Response *response);
/* The heating value of a model's fuel over that of its baseline's; 1 if either is unknown. */
double heating_value_ratio(const Model *model, const Model *baseline);

/* These append to a table of one row. */
void summary_add(Table *summary, const char *name, double value);
/* STEM_UNIT, STEM_low_UNIT and STEM_high_UNIT. The low end is at least `floor`. */
void summary_add_interval(Table *summary, const char *stem, const char *unit, double value, double margin,
                          double floor);
/* The same in per cent, of how far a ratio is from 1. */
void summary_add_change(Table *summary, const char *stem, double ratio, double margin);
