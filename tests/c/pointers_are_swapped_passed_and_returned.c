#include <stdio.h>

static void swap(int **a, int **b) {
    int *saved = *a;
    *a = *b;
    *b = saved;
}

static int *find(int *first, int *end, int wanted) {
    for (; first < end; ++first)
        if (*first == wanted) return first;
    return NULL;
}

static void increment(void *counter) { ++*(long *)counter; }

int main(void) {
    int even[5] = {1}, odd[5] = {1}, *old = even, *new = odd;
    long steps = 0;
    for (int t = 0; t < 5; t++) {
        for (int i = 1; i < 5; i++) new[i] = old[i] + old[i - 1];
        swap(&old, &new);
        increment(&steps);
    }
    int *ten = find(old, old + 5, 10);
    printf("%ld %td %d %d\n", steps, ten - old, ten[-1], find(new, new + 5, 10) == NULL);
    int grid[3][2] = {{1, 2}, {3, 4}, {5, 6}}, (*row)[2] = grid;
    row++;
    printf("%d %d %d %d\n", **row, row[1][1], old == odd, 1[*grid]);
}
