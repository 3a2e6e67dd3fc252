/* A library that finds a plugin along its own run path. */
#include "check.h"

void *open_plugin(const char *name)
{
    void *volatile plugin = dlopen(name, RTLD_LAZY);
    return plugin;
}
