/* Random ids and keys, and hashes of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ID_SIZE = 32, HASH_SIZE = 32, KEY_SIZE = 64 };
#define KEY_PREFIX "bsfcd"

typedef struct {
    uint8_t bytes[HASH_SIZE];
} Hash;

/* SHA-256. */
Hash hash_of(const void *bytes, size_t size);
/* A hash of what `hash` stands for, followed by these bytes. */
Hash hash_extend(Hash hash, const void *bytes, size_t size);
/* In constant time. */
bool hash_equal(const Hash *a, const Hash *b);

/* A prefix of two letters, an underscore and 80 random bits. */
void id_generate(char id[ID_SIZE], const char *prefix);
/* Whether the text has that form, and so is safe to look up, log and repeat. */
bool id_is_valid(const char *text);
void key_generate(char key[KEY_SIZE]);
