// The loops of C get the schedules that those of the language get, and keep their faults.
#include <stdlib.h>

// graph: --entry rows -Os => check=0
// run: --entry rows a=[[1,2,3],[4,5,6]] b=[[0,0,0],[0,0,0]] => b=[[2,3,0],[5,6,0]]
void rows(int n, int m, const int a[n][m], int b[n][m]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m - 1; j++) b[i][j] = (&a[i][j])[1];
}

// run: --entry one_too_far a=[[1,2],[3,4]] => raises out-of-bounds
int one_too_far(int n, int m, const int a[n][m]) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) sum += (&a[i][j])[1];
    return sum;
}

// remark: --entry border => took the bounds checks out
// run: --entry border n=2 a=[1,2,3,4] b=[0,0,0,0] => b=[3,3,7,7]
// run: --entry border n=2 a=[1,2,3] b=[0,0,0,0] => raises out-of-bounds
void border(int n, const int *a, int *b) {
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) {
            int sum = 0;
            for (int d = -1; d <= 1; d++)
                if (x + d >= 0 && x + d < n) sum += a[y * n + x + d];
            b[y * n + x] = sum;
        }
}

// remark: --entry gather => took some checks out
// run: --entry gather n=2 a=[5,6] at=[1,0,0,1] b=[0,0,0,0] => b=[6,5,5,6]
// run: --entry gather n=2 a=[5,6] at=[1,0,2,1] b=[0,0,0,0] => raises out-of-bounds
void gather(int n, const int *a, const int *at, int *b) {
    for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++) b[y * n + x] = a[at[y * n + x]];
}

// run: --entry every_other n=5 a=[1,2,3,4,5] b=[0,0,0,0] => 3 b=[1,3,5,0]
// run: --entry every_other n=-1 a=[1] b=[0] => 0 b=[0]
int every_other(int n, const int *a, int *b) {
    int k = 0;
    for (int i = 0; i < n; i += 2) b[k++] = a[i];
    return k;
}

// run: --entry swaps steps=0 a=[1,2] b=[0,0] => 1 a=[1,2] b=[0,0]
// run: --entry swaps steps=2 a=[1,2] b=[0,0] => 3 a=[3,4] b=[2,3]
// run: --entry swaps steps=3 a=[1,2] b=[0,0] => 4 a=[3,4] b=[4,5]
int swaps(int steps, int n, int a[n], int b[n]) {
    for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++) b[i] = a[i] + 1;
        int *old = a;
        a = b;
        b = old;
    }
    return a[0];
}

// run: --entry swaps_until most=1 a=[1,2] b=[0,0] => 2 a=[1,2] b=[0,0]
// run: --entry swaps_until most=3 a=[1,2] b=[0,0] => 4 a=[3,4] b=[2,3]
// run: --entry swaps_until most=4 a=[1,2] b=[0,0] => 5 a=[3,4] b=[4,5]
int swaps_until(int most, int n, int a[n], int b[n]) {
    while (a[0] < most) {
        for (int i = 0; i < n; i++) b[i] = a[i] + 1;
        int *old = a;
        a = b;
        b = old;
    }
    return a[1];
}

// Row `i` has `i + 1` elements.
// remark: --entry row_pointers => took the bounds checks out
// run: --entry row_pointers n=3 beyond=0 => 4
// run: --entry row_pointers n=3 beyond=1 => raises out-of-bounds
int row_pointers(int n, int beyond) {
    int **t = malloc(n * sizeof *t), sum = 0;
    for (int i = 0; i < n; i++) t[i] = malloc((i + 1) * sizeof **t);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i + 1; j++) t[i][j] = j;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i + 1 + beyond; j++) sum += t[i][j];
    return sum;
}

// remark: --entry reachable => in batches
// run: --entry reachable starts=[0,2,2,3] to=[1,2,1] seen=[1,0,0] list=[0,0,0] => 3 list=[0,1,2]
// run: --entry reachable starts=[0,2,2,3] to=[1,2,1] seen=[1,0,0] list=[0,0] => raises out-of-bounds
int reachable(const int *starts, const int *to, int *seen, int *list) {
    int head = 0, tail = 1;
    while (head < tail) {
        int u = list[head++];
        for (int k = starts[u]; k < starts[u + 1]; k++)
            if (!seen[to[k]]) {
                seen[to[k]] = 1;
                list[tail++] = to[k];
            }
    }
    return tail;
}

// remark: --entry total => lanes
// run: --entry total a=[[1,2],[3,4]] => 10.0
double total(int n, int m, const double a[n][m]) {
    double sum = 0;
#pragma omp parallel for collapse(2) reduction(+ : sum)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) sum += a[i][j];
    return sum;
}

// remark: --entry two_bounds => took the bounds checks out
// run: --entry two_bounds first=1 n=3 m=9 a=[0,0,0,0] => 3 a=[0,1,2,0]
// run: --entry two_bounds first=1 n=9 m=2 a=[0,0,0,0] => 2 a=[0,1,0,0]
// run: --entry two_bounds first=5 n=9 m=2 a=[0] => 5 a=[0]
int two_bounds(int first, int n, int m, int *a) {
    int i = first;
    for (; i < n && i < m; i++) a[i] = i;
    return i;
}
