/* Finds the repeats of operating points in linear time. Each input's range is cut into fine bins, and bins
 * that touch form a level, so that scatter around a set point is not split at a bin's edge. Rows that share
 * their level in every input are repeats. */
#include "estimators/repeats.h"

#include "base/key_index.h"
#include "base/numeric.h"

enum {
    BINS = 2048,       /* a bench repeats a set point to about 0.1 % of the range, which is two of these */
    LONGEST_STEP = 2,  /* between the bins of one run */
    PIECE_BINS = 5,    /* a run is cut into levels of this width, */
    CLUSTER_BINS = 41, /* unless it is no wider than this and stands alone */
};

/* Keeps round numbers away from the bins' edges. */
static const double BIN_OFFSET = 0.381966;

typedef struct {
    double min, bins_per_unit;
    bool used[BINS + 1];
    uint16_t level[BINS + 1];
} Binning;

static size_t bin_of(const Binning *binning, double value)
{
    return (size_t)clamp((value - binning->min) * binning->bins_per_unit + BIN_OFFSET, 0, BINS);
}

static size_t next_used(const Binning *binning, size_t bin)
{
    while (bin <= BINS && !binning->used[bin])
        bin++;
    return bin;
}

static void join_bins(Binning *binning)
{
    size_t gap_before = BINS;
    for (size_t first = next_used(binning, 0); first <= BINS;) {
        size_t last = first, next = next_used(binning, first + 1);
        for (; next <= BINS && next - last <= LONGEST_STEP; next = next_used(binning, next + 1))
            last = next;
        size_t width = last - first + 1, gap_after = next <= BINS ? next - last : BINS;
        bool whole = width <= CLUSTER_BINS && gap_before > width && gap_after > width;
        for (size_t bin = first; bin <= last; bin++)
            binning->level[bin] = (uint16_t)(whole ? first : bin - (bin - first) % PIECE_BINS);
        gap_before = gap_after;
        first = next;
    }
}

static void mix_in_levels(const double *x, size_t rows, uint64_t *key)
{
    Range range = range_of(x, rows);
    if (range.min >= range.max)
        return;
    Binning binning = {.min = range.min, .bins_per_unit = BINS / (range.max - range.min)};
    for (size_t row = 0; row < rows; row++)
        binning.used[bin_of(&binning, x[row])] = true;
    join_bins(&binning);
    for (size_t row = 0; row < rows; row++)
        key[row] = key_extend(key[row], binning.level[bin_of(&binning, x[row])]);
}

size_t repeats_group(const double *const *x, size_t inputs, size_t rows, size_t *group)
{
    SCRATCH(scratch);
    uint64_t *key = ARENA_NEW(&scratch, uint64_t, rows);
    KeyIndex index = key_index_new(rows, &scratch);
    if (scratch.failed)
        return 0;
    for (size_t input = 0; input < inputs; input++)
        if (x[input])
            mix_in_levels(x[input], rows, key);
    for (size_t row = 0; row < rows; row++)
        group[row] = key_index_add(&index, key[row]);
    return index.count;
}
