#ifndef BSFCD_LOOKUP
#define BSFCD_LOOKUP

/* Values over rising breakpoints, with a row for each y. A curve has one row. */
typedef struct {
    int nx, ny;
    const double *x, *y, *values;
} bsfcd_table;

/* The breakpoint at or below a value, and the share of the way from there to the next. */
static int bsfcd_bracket(const double *axis, int count, double value, double *share)
{
    int low = 0, high = count - 1;
    *share = 0;
    if (!(value > axis[low]))
        return low;
    if (value >= axis[high])
        return high;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (axis[middle] <= value)
            low = middle;
        else
            high = middle;
    }
    *share = (value - axis[low]) / (axis[high] - axis[low]);
    return low;
}

/* Bilinear within the breakpoints, and level beyond them. An input that is NaN counts as the lowest. */
static double bsfcd_lookup(const bsfcd_table *table, double x, double y)
{
    double across, up;
    int column = bsfcd_bracket(table->x, table->nx, x, &across);
    int row = bsfcd_bracket(table->y, table->ny, y, &up);
    const double *low = &table->values[(long)row * table->nx + column];
    const double *high = up > 0 ? low + table->nx : low;
    int next = across > 0;
    double below = low[0] + across * (low[next] - low[0]);
    double above = high[0] + across * (high[next] - high[0]);
    return below + up * (above - below);
}

#endif
