// Backtracking, and two functions that call each other.
#include <stdbool.h>
#include <stdio.h>

#define N 5

static bool column_used[N], rising[2 * N], falling[2 * N];

static void try_row(int row, int *solutions);

static void place(int row, int column, int *solutions) {
    column_used[column] = rising[row + column] = falling[row - column + N] = true;
    try_row(row + 1, solutions);
    column_used[column] = rising[row + column] = falling[row - column + N] = false;
}

static void try_row(int row, int *solutions) {
    if (row == N) {
        ++*solutions;
        return;
    }
    for (int column = 0; column < N; column++)
        if (!column_used[column] && !rising[row + column] && !falling[row - column + N])
            place(row, column, solutions);
}

int main(void) {
    int solutions = 0;
    try_row(0, &solutions);
    printf("%d solutions\n", solutions);
}
