/* Takes SIZE bytes of static thread-local storage. */
static __thread char bytes[SIZE] __attribute__((tls_model("initial-exec")));

char *own_bytes(void)
{
    return bytes;
}
