/* Once stripped, `hidden` has no symbol, and lies right behind one that is exported. */
#include <stdio.h>

void exported(void) { puts("exported"); }

__attribute__((noinline)) static void hidden(void) {
    puts("hidden");
    puts("still hidden");
}

void (*entry)(void) = hidden;
