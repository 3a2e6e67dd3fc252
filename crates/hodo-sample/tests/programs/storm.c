#include "burn.h"

static void *nothing(void *unused) { return unused; }

FRAME void afterwards(void) { BURN(300); }

int main(void) {
    for (int count = 0; count < 20000; count++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, nothing, NULL) == 0);
        pthread_join(thread, NULL);
    }
    for (int count = 0; count < 5000; count++) {
        pid_t child = fork();
        if (child == 0) _exit(0);
        wait_for_success(child);
    }
    afterwards();
    return 0;
}
