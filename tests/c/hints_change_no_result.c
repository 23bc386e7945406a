#include <assert.h>
#include <stdio.h>

_Static_assert(sizeof(long) == 8, "long has 64 bits");

static inline __attribute__((always_inline))
void add(int n, int *restrict y, const int *restrict x) {
#pragma GCC unroll 4
    for (register int i = 0; i < n; i++) y[i] += x[i];
}

int main(void) {
    int x[7] __attribute__((aligned(64))), y[7] = {0};
#pragma unroll 2
    for (int i = 0; i < 7; i++) x[i] = i * i;
#pragma scop
    add(7, y, x);
#pragma endscop
    volatile int last = y[6];
    assert(last == 36);
    printf("%d\n", last);
}
