/* A library whose constructor, which runs before a preload's, binds a plugin straight to libc. */
#include <dlfcn.h>
#include <stdlib.h>

void *early_plugin;

__attribute__((constructor)) static void load_plugin(void)
{
    early_plugin = dlopen(getenv("PLUGIN"), RTLD_NOW | RTLD_DEEPBIND);
}
