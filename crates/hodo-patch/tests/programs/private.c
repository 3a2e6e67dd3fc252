/* A function that only a plugin brings along. */
int private(int argument) { return argument + VALUE; }
