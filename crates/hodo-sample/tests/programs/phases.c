/* Prints a line after each phase, and waits for one before the next. */
#include "burn.h"

FRAME void before(void) { BURN(100); }
FRAME void during(void) { BURN(300); }
FRAME void after(void) { BURN(101); }

static void meet(void) {
    char line;
    CHECK(write(1, "\n", 1) == 1 && read(0, &line, 1) == 1);
}

int main(void) {
    before();
    meet();
    during();
    meet();
    after();
    return 0;
}
