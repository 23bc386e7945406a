#include <stdio.h>

static void multiply(int n, int m, double a[n][m], double b[m][n], double c[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i][j] = 0;
            for (int k = 0; k < m; k++) c[i][j] += a[i][k] * b[k][j];
        }
}

int main(void) {
    for (int n = 1; n <= 3; n++) {
        int m = n + 1;
        double a[n][m], b[m][n], c[2][n][n];
        for (int i = 0; i < n; i++)
            for (int k = 0; k < m; k++) b[k][i] = 2 * (a[i][k] = i + k);
        multiply(n, m, a, b, c[1]);
        m = 100;
        double (*row)[n] = c[1] + n - 1;
        printf("%g %zu %zu\n", (*row)[0], sizeof a, sizeof *row);
    }
}
