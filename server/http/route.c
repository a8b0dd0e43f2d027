#include "server/http/route.h"

/* The parameter is the `length` bytes at `start`. */
static bool matches(const char *pattern, const char *path, const char **start, size_t *length)
{
    size_t fixed = strcspn(pattern, "{");
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    pattern += fixed;
    *start = path + fixed;
    *length = 0;
    if (!*pattern)
        return !**start;
    *length = strcspn(*start, g_str_has_prefix(pattern, "{file}") ? "" : "/");
    return *length > 0 && g_str_equal(strchr(pattern, '}') + 1, *start + *length);
}

const Route *route_find(const Route *routes, const char *method, const char *path, char **parameter)
{
    const char *wanted = g_str_equal(method, "HEAD") ? "GET" : method, *start = NULL;
    size_t length = 0;
    for (const Route *route = routes; route->path; route++) {
        if (g_str_equal(route->method, wanted) && matches(route->path, path, &start, &length)) {
            *parameter = length > 0 ? g_strndup(start, length) : NULL;
            return route;
        }
    }
    return NULL;
}

char *route_methods(const Route *routes, const char *path)
{
    GString *methods = g_string_new(NULL);
    const char *start = NULL;
    size_t length = 0;
    for (const Route *route = routes; route->path; route++)
        if (matches(route->path, path, &start, &length))
            g_string_append_printf(methods, "%s%s%s", methods->len > 0 ? ", " : "", route->method,
                                   g_str_equal(route->method, "GET") ? ", HEAD" : "");
    return g_string_free(methods, methods->len == 0);
}
