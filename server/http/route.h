/* A route is one row of a table, whose last row is zeroed. */
#pragma once

#include "server/http/request.h"
#include "server/store/keys.h"

/* Handlers that compute take a place in a lane first, which bounds the memory and the BLAS callers of all
 * requests together. Quick answers have a lane of their own, so that they never queue behind bulk ones. */
typedef enum { LANE_NONE, LANE_QUICK, LANE_BULK, LANE_COUNT } Lane;

typedef struct Route {
    const char *method;
    const char *path; /* {id} matches a segment, and {file} all the rest */
    Handler *handler;
    Access access;
    Lane lane;
    bool takes_query;
    Kind kind; /* for the handlers that all kinds share */
} Route;

/* On a match, `parameter` gets a copy of what stood for {id} or {file}, if the path has one. */
const Route *route_find(const Route *routes, const char *method, const char *path, char **parameter);
/* The methods that the path has, as an Allow header lists them; NULL if there is no such path. */
char *route_methods(const Route *routes, const char *path);
