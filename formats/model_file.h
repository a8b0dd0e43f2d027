/* A model as one file, from which another service makes it again. Every later release must read it. */
#pragma once

#include "engine/model/model.h"
#include "schema/json.h"

#define MODEL_FILE_MEDIA_TYPE "application/vnd.bsfcd.model"
#define MODEL_FILE_EXTENSION "bsfcd"

enum { MODEL_FILE_CHECKSUM_SIZE = 32 };

/* Starts zeroed. Its bytes are borrowed from the file. */
typedef struct {
    json_t *document;           /* as GET shows it, less what belongs to the service that had it */
    GBytes *stored, *residuals; /* as the store keeps them */
    Model *model;
} ModelFile;

/* `residuals` are those that were stored with the model. */
GString *model_file_write(const json_t *document, const Model *model, GBytes *residuals, Fault *fault);

/* Whether the bytes begin as such a file does. */
bool is_model_file(const void *bytes, size_t size);
/* Trusts nothing, and takes time and memory in proportion to the size. */
bool model_file_read(ModelFile *file, const void *bytes, size_t size, Fault *fault);
void model_file_clear(ModelFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ModelFile, model_file_clear)
