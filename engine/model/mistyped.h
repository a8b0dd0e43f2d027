/* Rows whose speed or load cannot be what the engine ran at, as when a digit was typed twice. A method cannot
 * find these: they would set the scale of its inputs, and have no neighbours to contradict them. */
#pragma once

#include "engine/model/measured.h"

/* Divides some rows, keeping their order. It judges by speed, load and fuel, whatever the target.
 * Fails only without memory. */
bool mistyped_split(const Measurements *data, const RowSet *rows, Arena *arena, RowSet *kept,
                    RowSet *mistyped);
