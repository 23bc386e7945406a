// `memcpy` and `memset` go through the members of a structure in their order.
#include <stddef.h>
#include <stdio.h>
#include <string.h>

struct vector { double x, y, z; };
struct named { char name[8]; int count; };

int main(void) {
    struct vector v[2] = {{1, 2, 3}, {4, 5, 6}};
    double flat[6];
    memcpy(flat, v, sizeof v);
    memset(&v[0], 0, offsetof(struct vector, z));
    printf("%g %g %g %g %g\n", flat[1], flat[5], v[0].x, v[0].y, v[0].z);

    struct named n = {"abc", 7};
    memset((char *)&n, 0, sizeof n);
    struct vector *second = (struct vector *)((double *)v + 3);
    printf("%d %d %g %d\n", n.name[1], n.count, second->y, second == &v[1]);
    return 0;
}
