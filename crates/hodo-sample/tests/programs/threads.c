#include "burn.h"

FRAME void work(void) { BURN(300); }

static void *worker(void *name) {
    pthread_setname_np(pthread_self(), name);
    work();
    return NULL;
}

int main(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, worker, "first");
    pthread_create(&second, NULL, worker, "second");
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    return 0;
}
