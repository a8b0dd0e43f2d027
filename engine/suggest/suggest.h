/* What to measure next: the points that most lower a model's uncertainty where it matters. */
#pragma once

#include "engine/binding.h"
#include "engine/model/model.h"

enum { MAX_SUGGESTIONS = 200 };

typedef struct {
    const Model *model;
    size_t count;
    Limits limits;
    Query candidates; /* without rows: anywhere in the operating region */
    Query focus;      /* without rows: accuracy matters everywhere within the limits */
} SuggestRequest;

typedef struct {
    Query points;     /* best first; fewer than asked for if the candidates run out */
    double *gain_pct; /* [point]: by how much it lowers the present uncertainty, given the others before it */
} Suggestions;

/* The same request always gets the same answer. The arena owns it. */
bool suggest_measurements(const SuggestRequest *asked, Suggestions *suggestions, const Context *context,
                          Arena *arena, Fault *fault);
