// A later value for one member takes the place of an earlier one for the whole structure.
#include <stdio.h>

struct inner { int x, y; };
struct outer { struct inner in; };

int main(void) {
    struct inner first = {1, 2};
    struct outer o = {.in = first, .in.x = 5};
    printf("%d\n", o.in.x);
    return 0;
}
