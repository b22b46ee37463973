/* A libFuzzer target for names and values. fuzz.sh builds and runs it. */
#include "oracle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Of the exact size, so that AddressSanitizer sees any step past either end. */
    char *text = calloc(size + 1, 1);
    CHECK(text);
    memcpy(text, data, size);
    check_any_text(text);
    free(text);
    return 0;
}
