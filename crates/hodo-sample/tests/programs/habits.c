/* Things that programs do which could upset a sampler inside them. The argument picks one. */
#include "burn.h"
#include <errno.h>
#include <fcntl.h>

static volatile sig_atomic_t urgent_signals;

FRAME void work(void) { BURN(300); }

static void count_signal(int number) { urgent_signals++; }

/* Runs before the sampler starts. */
__attribute__((constructor)) static void install_early(void) { signal(SIGURG, count_signal); }

static void *outlive_main(void *unused) {
    work();
    printf("buffered until exit");
    return unused;
}

int main(int count, char **arguments) {
    const char *habit = arguments[1];
    if (!strcmp(habit, "pthread_exit")) {
        pthread_t thread;
        pthread_create(&thread, NULL, outlive_main, NULL);
        pthread_exit(NULL);
    } else if (!strcmp(habit, "descriptors")) {
        for (long end = cpu_ms() + 200; cpu_ms() < end;) {
            for (int descriptor = 3; descriptor < 20; descriptor++) close(descriptor);
            CHECK(open("/dev/null", O_RDONLY) == 3);
        }
        work();
    } else if (!strcmp(habit, "errno")) {
        errno = EDOM;
        work();
        CHECK(*(volatile int *)&errno == EDOM);
    } else if (!strcmp(habit, "own_signal")) {
        work();
        raise(SIGURG);
        CHECK(urgent_signals == 1);
    } else if (!strcmp(habit, "take_over")) {
        signal(SIGURG, count_signal);
        work();
    } else if (!strcmp(habit, "exec")) {
        work();
        CHECK(execv(arguments[2], arguments + 2) == 0);
    } else {
        return 2;
    }
    return 0;
}
