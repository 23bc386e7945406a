#include <stdio.h>

static void count(int *bins, int value) { bins[value % 4]++; }

static void add_all(int n, int *bins) {
    int total = 1;
#pragma omp parallel for reduction(+ : total, bins[0:n])
    for (int i = 0; i < 9; i++) {
        bins[i % n] += i;
        total++;
    }
    printf("%d\n", total);
}

int main(void) {
    int bins[4] = {10, 20, 30, 40}, seen[2][2] = {{0, 7}, {0, 0}};
#pragma omp parallel reduction(+ : bins[:4])
    {
        for (int k = 0; k < 4; k++) bins[k] = 0;
#pragma omp for
        for (int i = 0; i < 10; i++) count(bins, i * i);
    }
#pragma omp parallel for reduction(|| : seen)
    for (int i = 0; i < 2; i++) seen[i][0] = i * 5, seen[i][1] = 0;
    printf("%d %d %d %d\n", bins[0], bins[1], bins[2], bins[3]);
    printf("%d %d %d %d\n", seen[0][0], seen[0][1], seen[1][0], seen[1][1]);

    add_all(3, bins);
    printf("%d %d\n", bins[0], bins[2]);

    int n = bins[3] / 10;
    double least[n];
    for (int k = 0; k < n; k++) least[k] = k;
#pragma omp parallel for reduction(min : least)
    for (int i = 0; i < 8; i++) least[i % n] = 1.5;
    printf("%g %g\n", least[1], least[2]);

    int flag = 100, capped = 100, running = 100, sums[6], found = 0;
#pragma omp parallel for reduction(+ : flag, capped, running) reduction(|| : found)
    for (int i = 0; i < 6; i++) {
        if (i % 2) flag = 1;
        if (capped < 5) capped += i;
        running += i;
        sums[i] = running;
        if (i == 3) found = 1;
    }
    printf("%d %d %d %d %d\n", flag, capped, running, sums[5], found);

    int changed = 6, same = 7, unset = 8;
    double product = 2.5;
#pragma omp parallel reduction(| : changed) reduction(& : same) reduction(max : unset)
    {
        changed = 8;
#pragma omp for reduction(* : product)
        for (int i = 0; i < 6; i++) {
            if (sums[i] > 5) changed = 1;
            if (sums[i] == 3) same = 0;
            if (sums[i] < 0) unset = 1;
            if (sums[i] < 0) product = 0;
        }
    }
    printf("%d %d %d %g\n", changed, same, unset, product);

#pragma omp parallel for reduction(+ : running)
    for (int i = 0; i < 6; i++) {
#pragma omp critical
        sums[i] = running += i;
    }
#pragma omp parallel
#pragma omp single
    {
        int own = 1;
#pragma omp taskgroup task_reduction(+ : own)
#pragma omp task in_reduction(+ : own)
        own += 2;
        running += own;
    }
    printf("%d %d\n", running, sums[5]);
}
