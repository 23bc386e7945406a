#include <stdio.h>
#include <stdlib.h>

static double **new_matrix(int rows, int columns) {
    double **m = (double **)malloc(rows * sizeof(double *));
    if (!m) exit(1);
    for (int i = 0; i < rows; i++) m[i] = calloc(columns, sizeof **m);
    return m;
}

int main(void) {
    double **m = new_matrix(3, 4);
    for (int i = 0; i < 3; i++) m[i][i + 1] = i + 0.5;
    double *first = m[0];
    m[0] = m[2];
    m[2] = first;

    // These rows share one allocation.
    double *block = malloc(sizeof(double[3][4])), *rows[3];
    for (int i = 0; i < 3; i++) {
        rows[i] = block + 4 * i;
        for (int j = 0; j < 4; j++) rows[i][j] = m[i][j] + j;
        free(m[i]);
    }
    printf("%g %g %g\n", block[3], block[6], block[9]);
    free(m);
    free(block);
    free(NULL);
}
