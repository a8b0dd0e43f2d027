/* Picks one point after another, each as if those before it had been measured, so a batch does not bunch. */
#include "engine/suggest/doubt.h"

#include <cblas.h>

enum { MAX_CANDIDATES = 2000, REGION_PLACES = 800, MAX_FOCUSED = 500, MAX_MEASURED = 20000 };

/* Where candidates are given, accuracy matters at each of them, and over the whole region as much as at so
 * many of them. */
static const double REGION_WEIGHT = 10;

/* The places that can be measured come first, then those where only accuracy matters. */
typedef struct {
    QueryBuffer measured, offered, all;
    double *weight; /* [place] of all */
} Board;

static void add_weighted(Board *board, const Domain *domain, const QueryBuffer *places, double weight)
{
    for (size_t row = 0; row < places->query.rows; row++) {
        board->weight[board->all.query.rows] = weight;
        query_buffer_append(&board->all, domain, &places->query, row);
    }
}

/* Without candidates, the focus is offered too: among many inputs, no draw would come near it. */
static bool offer_focus(Board *board, const Wish *wish, const QueryBuffer *focus, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(wish->model);
    QueryBuffer allowed;
    if (!places_of_query(&allowed, wish->model, &focus->query, &wish->limits, MAX_FOCUSED, arena, fault))
        return false;
    double inside[MAX_FOCUSED], reachable[MAX_FOCUSED];
    const Predictions out = {.inside = inside, .reachable = reachable};
    if (!model_predict(wish->model, &allowed.query, &out, &(Context){0}, fault))
        return false;
    for (size_t row = 0; row < allowed.query.rows; row++)
        if (inside[row] != 0 && reachable[row] != 0)
            query_buffer_append(&board->offered, domain, &allowed.query, row);
    return true;
}

static bool find_offers(Board *board, const Wish *wish, const QueryBuffer *region, const QueryBuffer *focus,
                        Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(wish->model);
    if (wish->candidates.rows > 0)
        return places_of_query(&board->offered, wish->model, &wish->candidates, &wish->limits, MAX_CANDIDATES,
                               arena, fault) &&
               (board->offered.query.rows > 0 ||
                fault_in_member(
                    fault, "/candidates",
                    "No candidate is left: each is under motoring, or outside \"bounds\" or \"fixed\"."));
    board->offered = query_buffer_new(domain, region->query.load_form, REGION_PLACES + MAX_FOCUSED, arena);
    if (arena->failed)
        return fault_no_memory(fault);
    for (size_t row = 0; row < region->query.rows; row++)
        query_buffer_append(&board->offered, domain, &region->query, row);
    return offer_focus(board, wish, focus, arena, fault) &&
           (board->offered.query.rows > 0 ||
            fault_set(fault, FAULT_UNUSABLE,
                      "No point of the operating region meets \"bounds\" and \"fixed\". Widen them, or give "
                      "\"candidates\" to go beyond the measured region."));
}

static bool lay_out(Board *board, const Wish *wish, Arena *arena, Fault *fault)
{
    const Domain *domain = model_domain(wish->model);
    QueryBuffer region, focus;
    if (!places_measured(&board->measured, wish, MAX_MEASURED, arena, fault) ||
        !places_in_region(&region, wish, &board->measured, REGION_PLACES, arena, fault) ||
        !places_of_query(&focus, wish->model, &wish->focus, NULL, MAX_FOCUSED, arena, fault))
        return false;
    bool focused = wish->focus.rows > 0;
    if (!find_offers(board, wish, &region, &focus, arena, fault))
        return false;

    size_t max = board->offered.query.rows + REGION_PLACES + MAX_FOCUSED;
    board->all = query_buffer_new(domain, INPUT_OTHER, max, arena);
    board->weight = ARENA_UNSET(arena, double, max);
    if (arena->failed)
        return fault_no_memory(fault);
    add_weighted(board, domain, &board->offered, focused ? 0 : 1);
    if (focused)
        add_weighted(board, domain, &focus, 1);
    else if (wish->candidates.rows > 0)
        add_weighted(board, domain, &region, REGION_WEIGHT / REGION_PLACES);
    return true;
}

static bool same_place(const QueryBuffer *places, size_t inputs, size_t a, size_t b)
{
    for (size_t input = 0; input < inputs; input++)
        if (places->column[input][a] != places->column[input][b])
            return false;
    return true;
}

typedef struct {
    size_t place;
    double gain_pct;
} Pick;

/* The best of the places that are not taken. Its place is SIZE_MAX if there is none. */
static Pick pick_best(const Doubt *doubt, const bool *taken, size_t offered, double at_first)
{
    size_t best = SIZE_MAX;
    double min = INFINITY;
    for (size_t place = 0; place < offered; place++) {
        double after = taken[place] ? INFINITY : doubt_after(doubt, place);
        if (after < min) {
            min = after;
            best = place;
        }
    }
    return (Pick){best, at_first > 0 ? fmax(100 * (doubt_total(doubt) - min) / at_first, 0) : 0};
}

/* Keeps the picks in order of gain: a later one can profit from those before it. */
static void insert_pick(Pick *picks, size_t count, Pick pick)
{
    for (; count > 0 && picks[count - 1].gain_pct < pick.gain_pct; count--)
        picks[count] = picks[count - 1];
    picks[count] = pick;
}

bool suggest_measurements(const Wish *wish, Suggestions *suggestions, const Context *context, Arena *arena,
                          Fault *fault)
{
    SCRATCH(scratch);
    const Domain *domain = model_domain(wish->model);
    Board board;
    if (!lay_out(&board, wish, &scratch, fault))
        return false;
    Doubt doubt;
    size_t offered = board.offered.query.rows, count = 0;
    bool *taken = ARENA_NEW(&scratch, bool, offered), *near = ARENA_NEW(&scratch, bool, offered);
    QueryBuffer chosen = query_buffer_new(domain, board.offered.query.load_form, wish->count, arena);
    suggestions->gain_pct = ARENA_UNSET(arena, double, wish->count);
    if (arena->failed || scratch.failed ||
        !doubt_init(&doubt, wish->model, &board.all.query, board.weight, &board.measured.query, &scratch))
        return fault_no_memory(fault);

    Pick picks[MAX_SUGGESTIONS];
    double at_first = doubt_total(&doubt);
    if (wish->focus.rows > 0 && cblas_dasum(doubt.count, doubt.weight, 1) == 0)
        return fault_in_member(fault, "/focus", "No point of \"focus\" has a BSFC. Give some with load.");
    while (count < wish->count && context_proceed(context, fault)) {
        /* Where noise outweighs doubt, the best pick can be all but a repeat. Those come last. */
        Pick pick = pick_best(&doubt, near, offered, at_first);
        if (pick.place == SIZE_MAX)
            pick = pick_best(&doubt, taken, offered, at_first);
        if (pick.place == SIZE_MAX)
            break;
        insert_pick(picks, count++, pick);
        for (size_t place = 0; place < offered; place++) {
            taken[place] |= same_place(&board.offered, domain->inputs, place, pick.place);
            near[place] |= taken[place] || doubt_is_shared(&doubt, pick.place, place);
        }
        doubt_measure(&doubt, pick.place);
    }
    for (size_t i = 0; i < count; i++) {
        query_buffer_append(&chosen, domain, &board.offered.query, picks[i].place);
        suggestions->gain_pct[i] = picks[i].gain_pct;
    }
    suggestions->points = chosen.query;
    return fault->kind == FAULT_NONE;
}
