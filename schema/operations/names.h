/* Reads what a request says by name of a domain's variables: their values, `fixed` and `bounds`.
 *
 * A name may state another unit, as torque_lb_ft does. An input whose name is also one of the service's own
 * can always be called given_NAME, which is how answers show it where the two meet. */
#pragma once

#include "engine/binding.h"
#include "engine/model/model.h"
#include "schema/fields.h"
#include "schema/table.h"

typedef struct {
    size_t variable; /* or NO_VARIABLE */
    double factor;   /* from the name's unit to the variable's */
} Binding;

Binding name_bind(const Domain *domain, const char *name);
/* A variable, with its name and unit. */
Input variable_describe(const Domain *domain, size_t variable);
/* The values that a request may give to a variable. */
Limit variable_range(size_t variable);
/* A new list of the inputs' names, for a message. */
char *domain_input_names(const Domain *domain);
/* Refuses a form of the load that the domain cannot convert to its own. */
bool domain_check_load(const Domain *domain, InputKind form, bool speed_given, Fault *fault);

/* Takes the members that name a variable and hold a number out of the object, so read options afterwards.
 * They replace those in `values`. */
bool values_read(Values *values, Fields *fields, const Domain *domain);
/* As `fields_finish`, but lets the data set's unused columns come along. `model` may be NULL. */
bool values_finish(Fields *fields, const Domain *domain, const Model *model);

/* What a request asks of a point. */
typedef struct {
    Values fixed;
    Limits bounds;
} Restriction;

/* Reads the members `fixed` and `bounds`. `model` may be NULL. The caller finishes the fields. */
bool restriction_read(Restriction *restriction, Fields *body, const Domain *domain, const Model *model);
/* Reads the member `bounds`, whose limits replace those of the same variables. */
bool bounds_read(Limits *bounds, Fields *parent, const Domain *domain);
/* A value that is fixed outside its bounds leaves a limit that nothing meets. A fault blames `pointer`. */
bool restriction_limits(const Restriction *restriction, const Domain *domain, const char *pointer,
                        Limits *limits, Fault *fault);
