// expect: out-of-bounds 9
#include <stdlib.h>

int main(void) {
    int *old = malloc(4 * sizeof *old), *alias = old + 1;
    free(old);
    int *new = malloc(4 * sizeof *new);
    new[1] = 5;
    return *alias;
}
