/* I/O and allocations of known sizes, for Caliper's services. */
#include <caliper/cali.h>
#include <caliper/cali_datatracker.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile blocks[3];
static double grid[10][20];

static void point_at(const void *address) {
    cali_id_t class = cali_find_attribute("class.memoryaddress");
    cali_variant_t yes = cali_make_variant_from_bool(true);
    cali_variant_t value = cali_make_variant(CALI_TYPE_ADDR, &address, sizeof address);
    cali_id_t id = cali_create_attribute_with_metadata("touched", CALI_TYPE_ADDR, CALI_ATTR_ASVALUE, 1, &class, &yes);
    cali_push_snapshot(CALI_SCOPE_PROCESS | CALI_SCOPE_THREAD, 1, &id, &value);
}

int main(int count, char **words) {
    (void)words;
    CALI_MARK_BEGIN("main");
    CALI_MARK_BEGIN("files");
    int file = open("/dev/zero", O_RDWR);
    int failed = write(file, grid, 300) != 300 || write(file, grid, 200) != 200 || read(file, grid, 16) != 16;
    close(file);
    CALI_MARK_END("files");

    CALI_MARK_BEGIN("heap");
    blocks[0] = malloc(1000000);
    blocks[1] = calloc(1000, 3000);
    free(blocks[1]);
    blocks[2] = malloc(2000000);
    CALI_MARK_END("heap");
    CALI_MARK_BEGIN("holding");
    CALI_MARK_END("holding");
    free(blocks[0]);
    free(blocks[2]);

    if (count > 1) {
        size_t extents[] = {10, 20};
        CALI_MARK_BEGIN("named");
        CALI_DATATRACKER_TRACK_DIMENSIONAL(grid, sizeof(double), extents, 2);
        point_at(&grid[2][3]);
        CALI_DATATRACKER_UNTRACK(grid);
        point_at(&grid[2][3]);
        CALI_MARK_END("named");
    }
    CALI_MARK_END("main");
    return failed;
}
