/* Makes a program follow CALI_CONFIG, as its first call of Caliper would. */
#include <caliper/cali.h>

__attribute__((constructor)) static void configure(void) { cali_init(); }
