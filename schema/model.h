/* A model's document and its residuals, as users see them. */
#pragma once

#include "engine/model/training.h"
#include "schema/training.h"

/* What a model shows from the start. The members that training fills in are null or empty. */
json_t *model_document_new(const TrainingRequest *request);
/* Those members. */
json_t *model_document_results(const TrainingRequest *request, const Model *model, const Notes *notes,
                               const Assessment *assessment);
/* `model_annotate`, with the columns of a data set. */
bool model_annotate_from(Model *model, const Dataset *dataset, const Measurements *data, const RowSet *rows,
                         const Metrics *validation, Fault *fault);
/* Gives a model of release 1.0.0 what only its document and its data set hold. */
bool model_upgrade(Model *model, const json_t *document, const Dataset *dataset, Fault *fault);

/* A row for each one that was tested. */
Table *residuals_new(const Training *training, const Assessment *assessment);
/* Keeps `max` rows, evenly spread, and every outlier besides. */
void residuals_thin_out(Table *residuals, uint64_t max);
