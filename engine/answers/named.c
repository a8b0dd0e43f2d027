#include "engine/answers/named.h"

#include <string.h>

bool input_matches(const Input *a, const Input *b)
{
    return (role_is_load(a->role) && role_is_load(b->role)) || strcmp(a->name, b->name) == 0;
}

void named_add(NamedPoints *points, const Input *input, size_t capacity, Arena *arena)
{
    points->input[points->count] = input;
    points->x[points->count++] = ARENA_UNSET(arena, double, capacity);
}

bool named_predict(const NamedPoints *points, const Model *model, const Predictions *out,
                   const Context *context, Fault *fault)
{
    const ModelFacts *facts = model_facts(model);
    Query query = {.rows = points->rows};
    for (size_t column = 0; column < points->count; column++) {
        const Input *given = points->input[column];
        if (given->role == ROLE_SPEED && facts->speed_input == NO_INPUT)
            query.speed_rpm = points->x[column];
        if (role_is_load(given->role) && facts->load_input != NO_INPUT)
            query.load_role = given->role;
        for (size_t input = 0; input < facts->inputs; input++)
            if (input_matches(given, &facts->input[input]))
                query.x[input] = points->x[column];
    }
    for (size_t input = 0; input < facts->inputs; input++)
        if (!query.x[input])
            return fault_set(fault, FAULT_UNUSABLE, "The model of %s needs a value for %s.",
                             facts->target_name, facts->input[input].name);
    return model_predict(model, &query, out, context, fault);
}
