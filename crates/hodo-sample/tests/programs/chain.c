/* Frames of three kinds: plain, of variable size, and realigned (whose rules read memory). */
#include "burn.h"

FRAME void leaf(void) { BURN(300); }

FRAME void realigned(int length) {
    char aligned[64] __attribute__((aligned(64))), variable[length];
    __asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
    leaf();
    STAY();
}

FRAME void variable(int length) {
    char buffer[length];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    realigned(length);
    STAY();
}

int main(int count, char **arguments) {
    variable(100 * count);
    return 0;
}
