/* Works in a forked child, which then runs the program given. */
#include "burn.h"

FRAME void forked(void) { BURN(300); }

int main(int count, char **arguments) {
    pid_t child = fork();
    if (child == 0) {
        forked();
        CHECK(execv(arguments[1], arguments + 1) == 0);
    }
    wait_for_success(child);
    return 0;
}
