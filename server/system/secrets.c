#include "server/system/secrets.h"

#include <glib.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <pthread.h>

enum { ID_BYTES = 10, KEY_BYTES = 24, ID_PREFIX_LENGTH = 3 };

static EVP_MD *sha256;

static void fetch_sha256(void)
{
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
}

Hash hash_of(const void *bytes, size_t size)
{
    /* Fetched once: on every call, that would take longer than hashing a key. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fetch_sha256);
    Hash hash;
    if (!EVP_Digest(bytes, size, hash.bytes, NULL, sha256, NULL))
        g_error("OpenSSL cannot compute SHA-256");
    return hash;
}

Hash hash_extend(Hash hash, const void *bytes, size_t size)
{
    Hash pair[] = {hash, hash_of(bytes, size)};
    return hash_of(pair, sizeof pair);
}

bool hash_equal(const Hash *a, const Hash *b)
{
    return CRYPTO_memcmp(a, b, sizeof *a) == 0;
}

static void generate(char *text, size_t capacity, const char *prefix, int random_bytes)
{
    uint8_t bytes[KEY_BYTES];
    if (RAND_bytes(bytes, random_bytes) != 1)
        g_error("OpenSSL has no random numbers");
    size_t length = (size_t)g_snprintf(text, capacity, "%s_", prefix);
    for (int i = 0; i < random_bytes; i++)
        length += (size_t)g_snprintf(text + length, capacity - length, "%02x", bytes[i]);
}

void id_generate(char id[ID_SIZE], const char *prefix)
{
    generate(id, ID_SIZE, prefix, ID_BYTES);
}

bool id_is_valid(const char *text)
{
    size_t length = ID_PREFIX_LENGTH + 2 * ID_BYTES;
    return strlen(text) == length && text[ID_PREFIX_LENGTH - 1] == '_' &&
           strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_") == length;
}

void key_generate(char key[KEY_SIZE])
{
    generate(key, KEY_SIZE, KEY_PREFIX, KEY_BYTES);
}
