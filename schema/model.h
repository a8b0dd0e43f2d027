/* A model's document, as GET shows it. */
#pragma once

#include "schema/training.h"

/* What a model shows from the start. The members that training fills in are null or empty. */
json_t *model_document_new(const TrainingRequest *request);
/* Those members, from an assessment for each response. */
json_t *model_document_results(const TrainingRequest *request, const Model *model,
                               const Assessment *assessment);
/* A copy without what belongs to this service: the ids of the model and its data set, and the job's state. */
json_t *model_document_detached(const json_t *document);
/* Whether a document from elsewhere, which may be NULL, has the members of one and describes this model. */
bool model_document_fits(const json_t *document, const Model *model);
/* Gives a model of release 1.0.0 what only its document and its data set hold. */
bool model_upgrade(Model *model, const json_t *document, const Dataset *dataset, Fault *fault);
