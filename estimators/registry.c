#include "estimators/method.h"

#include <string.h>

extern const Method auto_method, gp_method, rf_method, rf_pso_method, psnn_method, mlp_method, knn_method,
    idw_method, kriging_method, polynomial_method, delaunay_method;

static const Method *const methods[] = {
    &auto_method, &gp_method,  &rf_method,      &rf_pso_method,     &psnn_method,     &mlp_method,
    &knn_method,  &idw_method, &kriging_method, &polynomial_method, &delaunay_method,
};

size_t method_count(void)
{
    return COUNT_OF(methods);
}

const Method *method_at(size_t index)
{
    return methods[index];
}

const Method *method_find(const char *name)
{
    for (size_t i = 0; i < method_count(); i++)
        if (strcmp(method_at(i)->name, name) == 0)
            return method_at(i);
    return NULL;
}

Params method_defaults(const Method *method)
{
    Params params = {0};
    for (size_t i = 0; i < method->param_count; i++)
        params.at[i] = method->params[i].default_value;
    return params;
}
