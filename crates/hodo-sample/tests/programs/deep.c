#include "burn.h"

FRAME void bottom(void) { BURN(300); }

FRAME void descend(int depth) {
    depth > 1 ? descend(depth - 1) : bottom();
    STAY();
}

int main(int count, char **arguments) {
    descend(atoi(arguments[1]));
    return 0;
}
