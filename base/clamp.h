#pragma once

/* NaN becomes `min`. */
static inline double clamp(double value, double min, double max)
{
    return value >= min ? (value <= max ? value : max) : min;
}
