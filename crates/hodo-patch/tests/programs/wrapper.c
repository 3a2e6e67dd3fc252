/* What LD_PRELOAD tools do. */
#include "check.h"

int answer(int argument) { return ((int (*)(int))dlsym(RTLD_NEXT, "answer"))(argument) + 100; }
