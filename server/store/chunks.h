/* A resource's bytes, in checksummed chunks: twenty times as fast to store as a table row for each point. */
#pragma once

#include "base/archive.h"
#include "engine/model/model.h"
#include "server/store/database.h"

static inline size_t bytes_size(GBytes *bytes)
{
    return bytes ? g_bytes_get_size(bytes) : 0;
}

/* Both do nothing for NULL. */
void store_write(Transaction *transaction, const char *id, size_t slot, GBytes *bytes);
void store_write_model(Transaction *transaction, const char *id, size_t slot, const Model *model);

/* Holds one chunk at a time, and no connection between them. */
typedef struct {
    Stream stream; /* first, so that one pointer is the other */
    Database *database;
    const char *id;
    size_t slot, number; /* of the next chunk */
    PGresult *chunk;
    size_t offset;
    uint32_t checksum;
    Fault *fault;
} ChunkReader;

/* Learns the stream's size. Clear the reader whatever this returns. */
bool chunk_reader_open(ChunkReader *reader, Database *database, const char *id, size_t slot, Fault *fault);
void chunk_reader_clear(ChunkReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChunkReader, chunk_reader_clear)
GBytes *chunk_reader_bytes(ChunkReader *reader);

GBytes *store_read(Database *database, const char *id, size_t slot, Fault *fault);
