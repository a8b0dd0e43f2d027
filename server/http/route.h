/* A route is one row of a table, whose last row is zeroed. */
#pragma once

#include "server/http/request.h"
#include "server/store/keys.h"

typedef struct Route {
    const char *method;
    const char *path; /* {id} matches a segment, and {file} all the rest */
    Handler *handler;
    Access access;
    Lane lane; /* LANE_BULK only if the handler cannot tell early that its work is large */
    bool takes_query;
    Kind kind; /* for the handlers that all kinds share */
} Route;

/* On a match, `parameter` gets a copy of what stood for {id} or {file}, if the path has one. */
const Route *route_find(const Route *routes, const char *method, const char *path, char **parameter);
/* The methods that the path has, as an Allow header lists them; NULL if there is no such path. */
char *route_methods(const Route *routes, const char *path);
