// expect: out-of-bounds 7
#include <stdlib.h>

int main(void) {
    int *rows[3];
    for (int i = 0; i < 3; i++) rows[i] = calloc(4, sizeof(int));
    return rows[1][-1];
}
