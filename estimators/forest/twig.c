/* Most of a tree's nodes hold a handful of rows, where keeping sorted lists costs more than it saves. Here
 * each row has a slot in a vector and a node is a bit mask of slots. Every slot tries its own value as the
 * last to go left, all at once, so nothing is sorted or moved, and ties need no care.
 *
 * Nodes of several twigs are taken in order of size, so that loops repeat their lengths and the processor
 * can work on one node while it waits for another. */
#include "estimators/forest/grower.h"

#include <string.h>

/* A tally counts rows in its low bits and their weight above, so that one sum gives both. */
enum { ROW_BITS = 5, ROW_MASK = (1 << ROW_BITS) - 1 };
_Static_assert((int)TWIG_ROWS <= ROW_MASK, "a tally counts a whole twig");

enum { TWIGS_AT_ONCE = 32, MAX_BUDS = TWIGS_AT_ONCE * TWIG_ROWS };

typedef uint32_t Slots;

typedef struct {
    _Alignas(64) double y[TWIG_ROWS];
    int32_t tally[TWIG_ROWS];
    Key (*x)[TWIG_ROWS]; /* [feature][slot] */
} Twig;

/* A node that is yet to become a leaf or a split. */
typedef struct {
    uint32_t node;
    uint16_t twig, slots;
} Bud;

/* The rows of one node. */
typedef struct {
    _Alignas(64) float excess[TWIG_ROWS]; /* weight × (y - mean): small, so a float is enough */
    Slots slots;
    int32_t tally;
    double mean;
    bool pure;
} Members;

typedef struct {
    bool found;
    size_t feature, slot; /* of the greatest value that goes left */
} Cut;

struct Twigs {
    Twig twig[TWIGS_AT_ONCE];
    Members members[MAX_BUDS / 2]; /* of the buds of one size */
    Cut cuts[MAX_BUDS / 2];
    Bud buds[TWIG_ROWS + 1][MAX_BUDS]; /* [rows in a bud][as many as are waiting] */
    size_t count, waiting[TWIG_ROWS + 1];
};

static const Slots SLOT_BIT[TWIG_ROWS] = {
    1 << 0, 1 << 1, 1 << 2,  1 << 3,  1 << 4,  1 << 5,  1 << 6,  1 << 7,
    1 << 8, 1 << 9, 1 << 10, 1 << 11, 1 << 12, 1 << 13, 1 << 14, 1 << 15,
};

ALWAYS_INLINE void list_members(const Twig *twig, Slots slots, double y_scale, Members *members)
{
    double origin = twig->y[__builtin_ctz(slots)], sum = 0;
    int32_t tally = 0;
    bool pure = true;
    for (Slots rest = slots; rest; rest &= rest - 1) {
        size_t slot = __builtin_ctz(rest);
        tally += twig->tally[slot];
        sum += (twig->tally[slot] >> ROW_BITS) * (twig->y[slot] - origin);
        pure &= twig->y[slot] == origin;
    }
    double mean = origin + sum / (tally >> ROW_BITS);
#pragma omp simd
    for (size_t slot = 0; slot < TWIG_ROWS; slot++)
        members->excess[slot] =
            (float)((twig->y[slot] - mean) * y_scale) * (float)(twig->tally[slot] >> ROW_BITS);
    members->slots = slots;
    members->tally = tally;
    members->mean = mean;
    members->pure = pure;
}

ALWAYS_INLINE Cut best_cut(const Grower *grower, Hand hand, const Twig *twig, const Members *members)
{
    float best_gain[TWIG_ROWS]; /* infinite, so never bettered, in the slots of other nodes */
    int32_t best_card[TWIG_ROWS] = {0};
    int32_t fewest = (int32_t)grower->rules.min_leaf, max = (members->tally & ROW_MASK) - fewest;
#pragma omp simd
    for (size_t slot = 0; slot < TWIG_ROWS; slot++)
        best_gain[slot] = members->slots & SLOT_BIT[slot] ? -1 : INFINITY;
    for (size_t card = 0; card < hand.count; card++) {
        const Key *x = twig->x[hand.feature[card]];
        float excess[TWIG_ROWS] = {0};
        int32_t tally[TWIG_ROWS] = {0};
        for (Slots rest = members->slots; rest; rest &= rest - 1) {
            size_t member = __builtin_ctz(rest);
            Key its_x = x[member];
            int32_t its_excess = float_bits(members->excess[member]), its_tally = twig->tally[member];
#pragma omp simd
            for (size_t slot = 0; slot < TWIG_ROWS; slot++) {
                int32_t goes_left = -(its_x <= x[slot]);
                excess[slot] += float_from_bits(goes_left & its_excess);
                tally[slot] += goes_left & its_tally;
            }
        }
#pragma omp simd
        for (size_t slot = 0; slot < TWIG_ROWS; slot++) {
            int32_t rows = tally[slot] & ROW_MASK;
            float left = (float)(tally[slot] >> ROW_BITS),
                  right = (float)((members->tally - tally[slot]) >> ROW_BITS);
            float gain = excess[slot] * excess[slot] / (left * right);
            bool better = (rows >= fewest) & (rows <= max) & (gain > best_gain[slot]);
            best_gain[slot] = better ? gain : best_gain[slot];
            best_card[slot] = better ? (int32_t)card : best_card[slot];
        }
    }
    /* The greatest gain, then the first card that reached it. The bits of a gain sort as it does, and -1
     * stays negative. Unrolling would keep these loops from becoming vectors. */
    int32_t greatest = -1, first = INT32_MAX;
#pragma GCC unroll 1
    for (size_t slot = 0; slot < TWIG_ROWS; slot++) {
        int32_t gain = float_bits(best_gain[slot]) | -(best_gain[slot] == INFINITY);
        greatest = gain > greatest ? gain : greatest;
    }
#pragma GCC unroll 1
    for (int32_t slot = 0; slot < TWIG_ROWS; slot++) {
        int32_t place =
            (best_card[slot] * TWIG_ROWS + slot) | (-(float_bits(best_gain[slot]) != greatest) & INT32_MAX);
        first = place < first ? place : first;
    }
    if (greatest < 0)
        return (Cut){0};
    return (Cut){true, hand.feature[first / TWIG_ROWS], first % TWIG_ROWS};
}

/* Those of the slots whose value is above `bound`, and the least such value. */
ALWAYS_INLINE Slots slots_above(const Key *x, Slots slots, Key bound, Key *min)
{
    Slots above = 0;
    uint32_t min_step = UINT32_MAX;
#pragma GCC unroll 1
    for (size_t slot = 0; slot < TWIG_ROWS; slot++) {
        Slots bit = SLOT_BIT[slot] & slots & -(Slots)(x[slot] > bound);
        uint32_t step = ((uint32_t)x[slot] - (uint32_t)bound) | -(uint32_t)(bit == 0);
        above |= bit;
        min_step = step < min_step ? step : min_step;
    }
    *min = (Key)((uint32_t)bound + min_step);
    return above;
}

ALWAYS_INLINE void queue(Twigs *twigs, size_t node, size_t twig, Slots slots)
{
    int rows = __builtin_popcount(slots);
    twigs->buds[rows][twigs->waiting[rows]++] = (Bud){node, twig, slots};
}

/* Two rows are parted equally well by any feature in which they differ. */
ALWAYS_INLINE bool part_pair(Grower *grower, const Twig *twig, Bud bud)
{
    size_t a = __builtin_ctz(bud.slots), b = __builtin_ctz(bud.slots & (bud.slots - 1));
    if (grower->rules.min_leaf > 1 || twig->y[a] == twig->y[b])
        return false;
    for (size_t drawn = 0; drawn < grower->rules.features; drawn++) {
        size_t feature = random_below(&grower->random, grower->rules.features);
        const Key *x = twig->x[feature];
        if (x[a] != x[b]) {
            size_t low = a + (b - a) * (x[b] < x[a]), high = a + b - low;
            size_t child = grower_set_split(grower, bud.node, feature, x[low], x[high]);
            grower_set_leaf(grower, child, twig->y[low]);
            grower_set_leaf(grower, child + 1, twig->y[high]);
            return true;
        }
    }
    return false;
}

ALWAYS_INLINE Cut choose_cut(Grower *grower, const Twig *twig, const Members *members)
{
    Cut cut = {0};
    if (!members->pure && (size_t)(members->tally & ROW_MASK) >= 2 * grower->rules.min_leaf)
        for (size_t drawn = 0; !cut.found && drawn < grower->rules.features;)
            cut = best_cut(grower, grower_draw(grower, &drawn), twig, members);
    return cut;
}

ALWAYS_INLINE void branch(Grower *grower, Bud bud, Cut cut)
{
    const Key *x = grower->twigs->twig[bud.twig].x[cut.feature];
    Key above;
    Slots right = slots_above(x, bud.slots, x[cut.slot], &above);
    size_t child = grower_set_split(grower, bud.node, cut.feature, x[cut.slot], above);
    queue(grower->twigs, child, bud.twig, bud.slots & ~right);
    queue(grower->twigs, child + 1, bud.twig, right);
}

/* Each stage waits on the one before, so each is a loop over the buds. */
ALWAYS_INLINE void open_buds(Grower *grower, const Bud *buds, size_t count)
{
    const Twig *twig = grower->twigs->twig;
    Members *members = grower->twigs->members;
    Cut *cuts = grower->twigs->cuts;
    for (size_t i = 0; i < count; i++)
        list_members(&twig[buds[i].twig], buds[i].slots, grower->features->y_scale, &members[i]);
    for (size_t i = 0; i < count; i++)
        cuts[i] = choose_cut(grower, &twig[buds[i].twig], &members[i]);
    for (size_t i = 0; i < count; i++) {
        if (cuts[i].found)
            branch(grower, buds[i], cuts[i]);
        else
            grower_set_leaf(grower, buds[i].node, members[i].mean);
    }
}

VECTOR_CLONES void twigs_grow(Grower *grower)
{
    Twigs *twigs = grower->twigs;
    for (size_t rows = TWIG_ROWS; rows > 2; rows--)
        open_buds(grower, twigs->buds[rows], twigs->waiting[rows]);

    size_t unparted = 0;
    for (const Bud *bud = twigs->buds[2]; bud < twigs->buds[2] + twigs->waiting[2]; bud++)
        if (!part_pair(grower, &twigs->twig[bud->twig], *bud))
            twigs->buds[2][unparted++] = *bud;
    open_buds(grower, twigs->buds[2], unparted);

    for (const Bud *bud = twigs->buds[1]; bud < twigs->buds[1] + twigs->waiting[1]; bud++)
        grower_set_leaf(grower, bud->node, twigs->twig[bud->twig].y[__builtin_ctz(bud->slots)]);
    memset(twigs->waiting, 0, sizeof twigs->waiting);
    twigs->count = 0;
}

void twigs_add(Grower *grower, size_t node, const Entry *rows, size_t count)
{
    const Features *features = grower->features;
    Twigs *twigs = grower->twigs;
    Twig *twig = &twigs->twig[twigs->count];
    size_t used = grower->rules.features;
    for (size_t slot = 0; slot < count; slot++) {
        size_t row = entry_row(rows[slot]);
        twig->y[slot] = features->y[row];
        twig->tally[slot] = (int32_t)(grower->weight[row] << ROW_BITS | 1);
        for (size_t feature = 0; feature < used; feature++)
            twig->x[feature][slot] = features->key[row * features->count + feature];
    }
    queue(twigs, node, twigs->count, (1U << count) - 1);
    if (++twigs->count == TWIGS_AT_ONCE)
        twigs_grow(grower);
}

Twigs *twigs_new(size_t features, Arena *arena)
{
    Twigs *twigs = ARENA_UNSET(arena, Twigs, 1);
    Key(*x)[TWIG_ROWS] = arena_zeroed(arena, TWIGS_AT_ONCE * features, sizeof *x);
    if (!twigs || !x)
        return NULL;
    twigs->count = 0;
    memset(twigs->waiting, 0, sizeof twigs->waiting);
    for (size_t twig = 0; twig < TWIGS_AT_ONCE; twig++)
        twigs->twig[twig] = (Twig){.x = x + twig * features};
    return twigs;
}
