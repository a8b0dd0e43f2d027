/* The places that a suggestion weighs up. */
#pragma once

#include "engine/suggest/suggest.h"

/* Each of these finds at most `max` places, and perhaps none. */

/* Rows of a query, drawn at random, that are not under motoring and meet the limits, if there are any. */
bool places_of_query(QueryBuffer *places, const Model *model, const Query *query, const Limits *limits,
                     size_t max, Arena *arena, Fault *fault);
/* Rows that the model was trained on. */
bool places_measured(QueryBuffer *places, const Wish *wish, size_t max, Arena *arena, Fault *fault);
/* Places all over the operating region, within the limits. That is the measured region; a map's reaches up
 * to its full-load curve. */
bool places_in_region(QueryBuffer *places, const Wish *wish, const QueryBuffer *measured, size_t max,
                      Arena *arena, Fault *fault);
