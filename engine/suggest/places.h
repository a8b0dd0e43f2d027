/* The places that a suggestion weighs up. */
#pragma once

#include "engine/suggest/suggest.h"

/* Points with room for more. The query's columns are `column`. */
typedef struct {
    Query query;
    size_t capacity;
    double *column[MAX_INPUTS];
} Places;

/* The caller checks the arena. */
Places places_new(const Domain *domain, InputKind load_form, size_t capacity, Arena *arena);
/* Appends a row of a query, with its load in the places' form. */
void places_add(Places *places, const Domain *domain, const Query *query, size_t row);

/* Each of these finds at most `max` places, and perhaps none. */

/* Rows of a query, drawn at random, that are not under motoring and meet the limits, if there are any. */
bool places_of_query(Places *places, const Model *model, const Query *query, const Limits *limits, size_t max,
                     Arena *arena, Fault *fault);
/* Rows that the model was trained on. */
bool places_measured(Places *places, const Wish *wish, size_t max, Arena *arena, Fault *fault);
/* Places all over the operating region, within the limits. That is the measured region; a map's reaches up
 * to its full-load curve. */
bool places_in_region(Places *places, const Wish *wish, const Places *measured, size_t max, Arena *arena,
                      Fault *fault);
