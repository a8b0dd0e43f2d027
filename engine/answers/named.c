#include "engine/answers/named.h"

#include <string.h>

bool input_matches(const Input *a, const Input *b)
{
    return (kind_is_load(a->kind) && kind_is_load(b->kind)) || strcmp(a->name, b->name) == 0;
}

void named_add(NamedPoints *points, const Input *input, size_t capacity, Arena *arena)
{
    points->input[points->count] = input;
    points->x[points->count++] = ARENA_UNSET(arena, double, capacity);
}

bool named_predict(const NamedPoints *points, const Model *model, const Predictions *out,
                   const Context *context, Fault *fault)
{
    const Domain *domain = model_domain(model);
    Query query = {.rows = points->rows};
    for (size_t column = 0; column < points->count; column++) {
        const Input *given = points->input[column];
        if (given->kind == INPUT_SPEED && domain->speed_input == NO_INPUT)
            query.speed_rpm = points->x[column];
        if (kind_is_load(given->kind) && domain->load_input != NO_INPUT)
            query.load_form = given->kind;
        for (size_t input = 0; input < domain->inputs; input++)
            if (input_matches(given, &domain->input[input]))
                query.x[input] = points->x[column];
    }
    for (size_t input = 0; input < domain->inputs; input++)
        if (!query.x[input])
            return fault_set(fault, FAULT_UNUSABLE, "The model of %s needs a value for %s.",
                             model_response(model, 0)->name, domain->input[input].name);
    return model_predict(model, &query, out, context, fault);
}
