/* Prints the file that this program's pthread_spin_lock comes from. */
#include <stdio.h>

#ifndef STATIC
#include <dlfcn.h>
#endif

int main(void)
{
#ifndef STATIC
    Dl_info found;
    if (!dladdr(dlsym(RTLD_DEFAULT, "pthread_spin_lock"), &found))
        return 1;
    puts(found.dli_fname);
#endif
    return 0;
}
