/* The functions that get hooked. */
int answer(int argument) { return argument + 1; }
int answer_from_inside(int argument) { return answer(argument); }

static int variant(int argument) { return argument + 2; }
__attribute__((used)) static int (*choose(void))(int) { return variant; }
int indirect(int) __attribute__((ifunc("choose")));

int versioned_old(int argument) { return argument + 3; }
int versioned_new(int argument) { return argument + 4; }
__asm__(".symver versioned_old, versioned@OLD");
__asm__(".symver versioned_new, versioned@@NEW");
