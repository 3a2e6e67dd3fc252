// Regions that begin in one hooked function and end in another, a hooked allocator, and work to sample.
#include <hodo.h>
#include <time.h>

#include "harmless.h"

APART void t_start(const char *name) { hodo_begin(name); EFFECT(); }
APART void t_stop(const char *name) { hodo_end(name); EFFECT(); }
APART void t_leaf(void) { EFFECT(); }

APART void t_work(void) {
    hodo_begin("inner");
    t_leaf();
    hodo_end("inner");
    EFFECT();
}

APART void t_burn(void) {
    for (int i = 0; i < 300; i++) EFFECT();
    t_leaf();
    EFFECT();
}

APART void t_middle(void) {
    for (int i = 0; i < 1000; i++) t_burn();
    EFFECT();
}

int main(int count, char **words) {
    (void)words;
    for (int i = 0; i < 10; i++) {
        t_start("outer");
        t_work();
        t_stop("outer");
    }
    while (count > 1 && clock() < CLOCKS_PER_SEC / 2) t_middle();
    return 0;
}
