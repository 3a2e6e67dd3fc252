#include "burn.h"

FRAME void in_handler(void) { BURN(300); }

static void handler(int number) {
    in_handler();
    STAY();
}

FRAME void interrupted(void) {
    raise(SIGUSR1);
    STAY();
}

int main(void) {
    signal(SIGUSR1, handler);
    interrupted();
    return 0;
}
