/* The program and its shared objects, remembered so that they can be named after they unload. */
#ifndef SPK_REPORT_MODULES_H
#define SPK_REPORT_MODULES_H

#include <stdbool.h>
#include <stdint.h>

/* A file's first bytes hold its headers and build id, and are mapped unchanged. */
#define FINGERPRINT_BYTES 1024

struct module {
    uintptr_t bias;       /* a run-time address less the address in the file */
    uint64_t fingerprint; /* 0 if unknown */
    char path[1024];      /* empty for the program itself */
};

/* The module that holds an address in use, or NULL. Takes no lock, and so may not know. */
const struct module *spk_module_note(uintptr_t address);

/* The second chance, while writing, for an address that could not be noted. */
const struct module *spk_module_find(uintptr_t address);

uint64_t spk_module_fingerprint(const void *first_bytes);

/* Whether any module, besides this one and `provider`, links to a name that contains `name`. */
bool spk_modules_import(const char *name, const char *provider);

#endif
