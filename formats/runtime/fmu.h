/* What an FMU's binary and the service that packs it agree on.
 *
 * The file resources/tables.bin is little-endian doubles: a header, and for each table its nx, ny, x, y and
 * values. The GUID follows as text. */
#ifndef BSFCD_FMU
#define BSFCD_FMU

/* Value references. Each from FMU_FUEL on is a table's, in the file's order; further responses come last. */
enum { FMU_SPEED, FMU_TORQUE, FMU_BSFC, FMU_FUEL, FMU_MAX_TORQUE, FMU_MIN_TORQUE, FMU_INSIDE, FMU_RESPONSES };

/* The header: the speed below which the engine stands, the start values, and how many tables follow. */
enum { FMU_RUNNING_SPEED, FMU_START_SPEED, FMU_START_TORQUE, FMU_TABLES, FMU_HEADER };

#endif
