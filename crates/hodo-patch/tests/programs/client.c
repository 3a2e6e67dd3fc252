/* A library that calls hooked functions. */
int answer(int), versioned_old(int);
__asm__(".symver versioned_old, versioned@OLD");

int client_answer(int argument) { return answer(argument); }
int client_versioned(int argument) { return versioned_old(argument); }
void *client_address(void) { return (void *)answer; }
