/* A library or plugin with one function, whose name WORK gives. */
#ifndef WORK
#define WORK library_work
#endif

static volatile int factor = 2;

int WORK(int value) { return value * factor + factor / 2; }
