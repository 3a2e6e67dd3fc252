// A timer interrupts the hooks themselves. With an argument, its handler jumps out. It prints the true counts.
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <execinfo.h>
#include <unistd.h>

#include "harmless.h"

static volatile long hot, ticks, jumps;
static sigjmp_buf landing;

APART void t_hot(void) { hot = hot + 1; }
APART void t_tick(void) { ticks = ticks + 1; }
APART void t_in_child(void) { EFFECT(); }
APART void t_last(void) { EFFECT(); }

static void tick(int number) {
    void *frames[32];
    (void)number;
    CHECK(backtrace(frames, 32) >= 3);
    t_tick();
    if (jumps) siglongjmp(landing, 1);
}

int main(int count, char **words) {
    void *frame;
    (void)words;
    backtrace(&frame, 1);
    jumps = count > 1;
    signal(SIGALRM, tick);
    if (!sigsetjmp(landing, 1)) setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    while (ticks < 200) t_hot();
    // A tick during a fork belongs to the parent alone.
    for (int i = 0; i < 100 && !jumps; i++) {
        if (!fork()) {
            t_in_child();
            _exit(0);
        }
        wait(NULL);
    }
    signal(SIGALRM, SIG_IGN);
    t_last();
    printf("%ld %ld\n", hot, ticks);
    return 0;
}
