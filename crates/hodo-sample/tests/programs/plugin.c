#include "burn.h"

FRAME void NAME(void) { BURN(300); }

void run(void) {
    NAME();
    STAY();
}
