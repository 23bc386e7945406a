// csa run examples/heat.c -D N=16

// Heat spreads over a plate from its top edge, until no point changes by much.
#include <math.h>
#include <stdio.h>

#ifndef N
#define N 32
#endif

static double plates[2][N][N];

// Makes one Jacobi step, and returns the largest change.
static double relax(double from[N][N], double to[N][N]) {
    double change = 0;
#pragma omp parallel for reduction(max : change)
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++) {
            to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
            change = fmax(change, fabs(to[i][j] - from[i][j]));
        }
    return change;
}

int main(void) {
    for (int j = 0; j < N; j++) plates[0][0][j] = plates[1][0][j] = 100;
    int steps = 0;
    double change;
    do {
        change = relax(plates[steps % 2], plates[(steps + 1) % 2]);
        steps++;
    } while (change > 0.25);
    printf("after %d steps the centre is at %.3f\n", steps, plates[steps % 2][N / 2][N / 2]);
    return 0;
}
