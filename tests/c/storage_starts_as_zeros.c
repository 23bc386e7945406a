// expect: result 7
#include <stdlib.h>

struct pair { int *link; double value; };

int main(void) {
    int scalar, array[4], total = 7;
    struct pair pair;
    long *heap = malloc(3 * sizeof *heap);
    for (int i = 0; i < 3; i++) total += array[i] + heap[i];
    return total + scalar + (pair.link != NULL) + (pair.value != 0);
}
