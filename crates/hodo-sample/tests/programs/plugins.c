/* Runs libraries in turn, which tend to get the same address. Deletes those with "doomed" in their names first. */
#include "burn.h"
#include <dlfcn.h>

int main(int count, char **arguments) {
    for (int index = 1; index < count; index++) {
        void *library = dlopen(arguments[index], RTLD_NOW);
        CHECK(library);
        if (strstr(arguments[index], "doomed")) unlink(arguments[index]);
        ((void (*)(void))dlsym(library, "run"))();
        dlclose(library);
    }
    return 0;
}
