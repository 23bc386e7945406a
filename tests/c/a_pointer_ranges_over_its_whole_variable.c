// Only a subscript of an array type is held to its own dimension.
#include <stdio.h>

struct triple { double x, y, z; };
struct halves { int low[2], high[2]; };

int main(void) {
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    int *cell = grid[0];
    struct triple t = {1.5, 2.5, 3.5};
    double *coordinate = &t.x;
    struct halves h = {{1, 2}, {3, 4}};
    int *part = h.low;
    for (int i = 0; i < 3; i++) printf("%d %g %d\n", cell[i + 3], coordinate[i], part[i + 1]);
    int *from_one = cell - 1;
    return from_one[6];
}
