#pragma once

/* NaN becomes `least`. */
static inline double clamp(double value, double least, double most)
{
    return value >= least ? (value <= most ? value : most) : least;
}
