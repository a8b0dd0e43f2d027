/* Fits a model to given rows, tests fits to parts of them on the others, and names the outliers. */
#pragma once

#include "engine/model/training.h"

bool validation_check(const Training *training, Cost *cost, Fault *fault);
/* The model is the one that `model_fit` gives, whatever the plan. */
Model *validation_run(const Training *training, const Context *context, Assessment *assessment, Fault *fault);
