/* The inputs that give a response its lowest value, within the measured region and the caller's limits. */
#pragma once

#include "engine/answers/optimization.h"

/* A rough estimate for one core. */
double optimize_seconds(const Optimization *problem);
/* One calibration, or those of the front, from the least of the traded response to the least of the
 * objective. The same problem always gives the same answer. The arena owns it. */
Calibration *optimize(const Optimization *problem, const Context *context, Arena *arena, Fault *fault);
