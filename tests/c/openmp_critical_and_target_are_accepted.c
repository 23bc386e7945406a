#include <stdio.h>

int main(void) {
    int x[16], best = -1, where = -1, last = 0;
#pragma omp target teams distribute parallel for map(from : x[0:16])
    for (int i = 0; i < 16; i++) x[i] = i * 7 % 16;
#pragma omp parallel for
    for (int i = 0; i < 16; i++) {
#pragma omp critical
        if (x[i] > best) {
            best = x[i];
            where = i;
        }
    }
#pragma omp parallel for lastprivate(last)
    for (int i = 0; i < 16; i++) last = x[i];
    printf("%d %d %d\n", best, where, last);
}
