#include "server/store/chunks.h"

#include "base/memory.h"

#include <libdeflate.h>

enum { CHUNK_SIZE = 1 << 20 };

typedef struct {
    Stream stream; /* first, so that one pointer is the other */
    Transaction *transaction;
    const char *id;
    size_t slot, number;
    uint32_t checksum;
    GString *chunk;
} ChunkWriter;

static void flush(ChunkWriter *writer)
{
    GString *chunk = writer->chunk;
    writer->checksum = libdeflate_crc32(writer->checksum, chunk->str, chunk->len);
    transaction_execute(
        writer->transaction,
        "INSERT INTO chunks (resource_id, slot, number, checksum, bytes) VALUES ($1, $2, $3, $4, $5)",
        VALUES(TEXT(writer->id), INTEGER(writer->slot), INTEGER(writer->number++), INTEGER(writer->checksum),
               BYTES(chunk->str, chunk->len)));
    g_string_truncate(chunk, 0);
}

static bool write_bytes(Stream *stream, void *bytes, size_t size)
{
    ChunkWriter *writer = (ChunkWriter *)stream;
    for (size_t done = 0, length; done < size; done += length) {
        if (writer->chunk->len == CHUNK_SIZE)
            flush(writer);
        length = MIN(size - done, CHUNK_SIZE - writer->chunk->len);
        g_string_append_len(writer->chunk, (char *)bytes + done, (gssize)length);
    }
    return writer->transaction->fault.kind == FAULT_NONE;
}

void store_write(Transaction *transaction, const char *id, size_t slot, GBytes *bytes)
{
    if (!bytes)
        return;
    g_autoptr(GString) chunk = g_string_new(NULL);
    ChunkWriter writer = {{write_bytes, 0}, transaction, id, slot, .chunk = chunk};
    write_bytes(&writer.stream, (void *)g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    flush(&writer);
}

void store_write_model(Transaction *transaction, const char *id, size_t slot, const Model *model)
{
    g_autoptr(GString) chunk = g_string_new(NULL);
    ChunkWriter writer = {{write_bytes, 0}, transaction, id, slot, .chunk = chunk};
    if (model && model_write(model, &writer.stream, &transaction->fault))
        flush(&writer);
}

static bool fault_deleted(const ChunkReader *reader)
{
    return fault_set(reader->fault, FAULT_NOT_FOUND, "%s has been deleted, or holds no such data.",
                     reader->id);
}

static size_t chunk_size(const ChunkReader *reader)
{
    return reader->chunk ? (size_t)PQgetlength(reader->chunk, 0, 0) : 0;
}

static bool check_chunk(ChunkReader *reader)
{
    reader->number++;
    reader->offset = 0;
    reader->checksum =
        libdeflate_crc32(reader->checksum, PQgetvalue(reader->chunk, 0, 0), chunk_size(reader));
    return reader->checksum == sql_integer(reader->chunk, 0, 1) ||
           fault_set(reader->fault, FAULT_INTERNAL,
                     "The stored bytes of %s are damaged. Restore it from a backup.", reader->id);
}

static bool fetch_chunk(ChunkReader *reader)
{
    PQclear(reader->chunk);
    reader->chunk = database_query(reader->database,
                                   "SELECT bytes, checksum FROM chunks WHERE resource_id = $1 AND slot = $2 "
                                   "AND number >= $3 ORDER BY number LIMIT 1",
                                   VALUES(TEXT(reader->id), INTEGER(reader->slot), INTEGER(reader->number)),
                                   reader->fault);
    return PQntuples(reader->chunk) > 0 ? check_chunk(reader) : fault_deleted(reader);
}

static bool read_bytes(Stream *stream, void *bytes, size_t size)
{
    ChunkReader *reader = (ChunkReader *)stream;
    for (size_t done = 0, length; done < size; done += length) {
        if (reader->offset == chunk_size(reader) && !fetch_chunk(reader))
            return false;
        length = MIN(size - done, chunk_size(reader) - reader->offset);
        memcpy((char *)bytes + done, PQgetvalue(reader->chunk, 0, 0) + reader->offset, length);
        reader->offset += length;
    }
    return true;
}

bool chunk_reader_open(ChunkReader *reader, Database *database, const char *id, size_t slot, Fault *fault)
{
    *reader = (ChunkReader){{read_bytes, 0}, database, id, slot, .fault = fault};
    /* Bytes that are less than a whole chunk come at once, which spares most reads a second statement. */
    reader->chunk = database_query(
        database,
        "SELECT CASE WHEN octet_length(bytes) < $3 THEN bytes END, checksum, sum(octet_length(bytes)) OVER ()"
        " FROM chunks WHERE resource_id = $1 AND slot = $2 ORDER BY number LIMIT 1",
        VALUES(TEXT(id), INTEGER(slot), INTEGER(CHUNK_SIZE)), fault);
    if (PQntuples(reader->chunk) == 0)
        return fault_deleted(reader);
    reader->stream.size = (size_t)sql_integer(reader->chunk, 0, 2);
    return chunk_size(reader) == 0 || check_chunk(reader);
}

void chunk_reader_clear(ChunkReader *reader)
{
    PQclear(reader->chunk);
}

typedef struct {
    size_t size;
    max_align_t bytes[];
} ChargedBytes;

static void free_and_refund(void *pointer)
{
    memory_refund(((ChargedBytes *)pointer)->size);
    free(pointer);
}

GBytes *chunk_reader_bytes(ChunkReader *reader)
{
    size_t size = reader->stream.size;
    ChargedBytes *block = memory_charge(size) ? malloc(sizeof *block + size) : NULL;
    if (!block) {
        fault_no_memory(reader->fault);
        return NULL;
    }
    block->size = size;
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(block->bytes, size, free_and_refund, block);
    return read_bytes(&reader->stream, block->bytes, size) ? g_steal_pointer(&bytes) : NULL;
}

GBytes *store_read(Database *database, const char *id, size_t slot, Fault *fault)
{
    g_auto(ChunkReader) reader = {0};
    return chunk_reader_open(&reader, database, id, slot, fault) ? chunk_reader_bytes(&reader) : NULL;
}
