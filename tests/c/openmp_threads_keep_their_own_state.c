// What one thread may carry from an iteration to the next is carried.
#include <stdio.h>

int a[6] = {3, 9, 4, 1, 2, 5}, counts[3];

int main(void) {
    int best = 0, place = 0, x = 1, all = 5, key = -1, cached, out[6];
#pragma omp parallel
    {
        int mine = 0;
#pragma omp for reduction(max : best)
        for (int i = 0; i < 6; i++)
            if (a[i] > best) { best = a[i]; mine = i; }
#pragma omp critical
        place = mine;
    }
#pragma omp parallel reduction(+ : counts[:3])
    {
#pragma omp for
        for (int i = 0; i < 900; i++) counts[i % 3]++;
    }
#pragma omp parallel for firstprivate(x) lastprivate(x)
    for (int i = 0; i < 5; i++) x += i;
#pragma omp parallel for firstprivate(key) private(cached)
    for (int i = 0; i < 6; i++) {
        if (key != i / 3) { key = i / 3; cached = 100 + key; }
        out[i] = cached;
    }
#pragma omp parallel for reduction(&& : all)
    for (int i = 0; i < 6; i++) all = all && a[i];
    printf("%d %d %d %d %d %d %d\n", best, place, counts[1], x, out[2], out[4], all);
    return 0;
}
