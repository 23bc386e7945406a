#include <omp.h>
#include <stdio.h>

int main(void) {
    int a[6][8], bins[4] = {0}, i, j, scratch, offset = 3, least = 1000;
    long total = 5;
    double halves = 0;
#pragma omp parallel for collapse(2) private(scratch) firstprivate(offset) shared(a)
    for (i = 0; i < 6; i++)
        for (j = 0; j < 8; j++) {
            scratch = i * 7 + j * 5;
            a[i][j] = scratch % 11 + offset;
        }
#pragma omp parallel
    {
#pragma omp for private(j) reduction(+ : total, halves) reduction(min : least) schedule(dynamic, 2)
        for (i = 5; i >= 0; i--)
            for (j = 0; j < 8; j++) {
                total += a[i][j];
                halves += a[i][j] * 0.5;
                if (a[i][j] < least) least = a[i][j];
#pragma omp atomic
                bins[a[i][j] % 4] += 2;
            }
    }
#pragma omp simd
    for (int k = 0; k < 8; k++) a[0][k] += a[1][k];
    printf("%ld %g %d %d %d\n", total, halves, least, bins[1], a[0][7]);
#ifdef _OPENMP
    printf("thread %d of %d\n", omp_get_thread_num(), omp_get_num_threads());
#endif
}
