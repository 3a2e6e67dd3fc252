/* Visits "step" as often as each line of its input says, and answers. The argument says how it ends. */
#include <hodo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void visit(const char *name, long times) {
    for (long i = 0; i < times; i++) {
        hodo_begin(name);
        hodo_end(name);
    }
}

int main(int argc, char **argv) {
    const char *ending = argc > 1 ? argv[1] : "";
    char line[32];
    while (fgets(line, sizeof line, stdin)) {
        visit("step", strtol(line, NULL, 10));
        printf("%d\n", (int)getpid());
        fflush(stdout);
    }
    if (strcmp(ending, "killed") == 0) raise(SIGKILL);
    if (strcmp(ending, "group-killed") == 0) kill(0, SIGKILL);
    if (strcmp(ending, "thread-exit") == 0) pthread_exit(NULL);
    if (strcmp(ending, "family") == 0) {
        if (fork() == 0) {
            visit("step", 10);
            _exit(0);
        }
        wait(NULL);
        execl(argv[0], argv[0], "successor", (char *)NULL);
    }
    if (strcmp(ending, "successor") == 0) visit("step", 100);
    return 0;
}
