/* Has no ROCm until it loads the library that its argument names, whose main it runs. */
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char **words) {
    void *library = count > 1 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library || dlerror()) return 1;
    int (*run)(int, char **) = dlsym(library, "main");
    return run ? run(count - 1, words + 1) : 1;
}
