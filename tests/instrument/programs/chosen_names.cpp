#include <vector>

static volatile int sink;

namespace mesh {
struct Grid {
    std::vector<int> cells;
    __attribute__((noinline)) void refine(int times)
    {
        for (int time = 0; time < times + sink; time++) {
            cells.push_back(time);
        }
    }
};
} // namespace mesh

int main(int count, char **)
{
    mesh::Grid grid;
    for (int step = 0; step < 5; step++) {
        grid.refine(count);
    }
    return grid.cells.size() == 5 ? 0 : 1;
}
