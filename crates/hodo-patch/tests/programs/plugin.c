/* Makes itself known to the program, which then needs no dlsym. */
#include "check.h"

#include <execinfo.h>

int answer(int);
extern int (*registered)(int);

int plugin_answer(int argument) { return answer(argument); }

__attribute__((constructor)) static void enrol(void)
{
    void *frames[64];
    backtrace(frames, 64);
    registered = plugin_answer;
}
