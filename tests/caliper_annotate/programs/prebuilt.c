/* Reaches libcaliper as the inline parts of Caliper's own headers make a program do, without hodo's headers. */
#include <stdbool.h>
#include <stdint.h>

struct variant {
    uint64_t head;
    const void *text;
};

extern uint64_t cali_loop_attr_id;
void cali_init(void);
void cali_begin_string(uint64_t attribute, const char *value);
void cali_end(uint64_t attribute);
struct variant cali_get(uint64_t attribute);
bool _cali_variant_value_eq(struct variant left, struct variant right);

int main(void) {
    if (cali_loop_attr_id == UINT64_MAX) cali_init();
    cali_begin_string(cali_loop_attr_id, "abc");
    const struct variant held = cali_get(cali_loop_attr_id), made = {0x361626304, "abc"};
    cali_end(cali_loop_attr_id);
    return !(held.head == made.head && _cali_variant_value_eq(held, made));
}
