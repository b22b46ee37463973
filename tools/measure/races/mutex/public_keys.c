/* Has OpenSSL decode a P-256 public key from PEM, over and over: public_keys THREADS DECODINGS */
#include "tasks.h"

#include <openssl/ec.h>
#include <openssl/pem.h>

#define MOST_THREADS 64

static EVP_PKEY *original;
static char *text;
static long length;
static unsigned long decodings_each;

static void *decode(void *unused)
{
    for (unsigned long i = 0; i < decodings_each; i++) {
        BIO *input = BIO_new_mem_buf(text, (int)length);
        EVP_PKEY *key = PEM_read_bio_PUBKEY(input, NULL, NULL, NULL);

        CHECK(key && EVP_PKEY_eq(key, original) == 1);
        EVP_PKEY_free(key);
        BIO_free(input);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    const unsigned long count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    BIO *output = BIO_new(BIO_s_mem());

    CHECK(count > 0 && count <= MOST_THREADS);
    decodings_each = strtoul(argv[2], NULL, 10) / count;
    original = EVP_EC_gen("P-256");
    CHECK(original && PEM_write_bio_PUBKEY(output, original));
    length = BIO_get_mem_data(output, &text);
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(decode, NULL);
    for (size_t i = 0; i < count; i++)
        join_thread(threads[i]);
    return 0;
}
