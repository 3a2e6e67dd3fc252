/* components NAME...: the library has these components, active or not, and no others. */
#include <papi.h>
#include <stdio.h>
#include <string.h>

static int is_among(const char *name, char **names) {
    while (*names && strcmp(*names, name) != 0) names++;
    return *names != NULL;
}

int main(int argc, char **argv) {
    int faults = 0;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT) {
        puts("PAPI_library_init failed");
        return 1;
    }
    for (int word = 1; word < argc; word++) {
        if (PAPI_get_component_index(argv[word]) >= 0) continue;
        printf("%s is missing\n", argv[word]);
        faults++;
    }
    for (int index = 0; index < PAPI_num_components(); index++) {
        const char *name = PAPI_get_component_info(index)->name;
        if (is_among(name, argv + 1)) continue;
        printf("%s was not asked for\n", name);
        faults++;
    }
    return faults > 0;
}
