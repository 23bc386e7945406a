/* Quicksort and binary search, with the declarations of the 1980s. */
#include <stdio.h>

#define COUNT 24
#define SWAP(a, b) do { int saved = (a); (a) = (b); (b) = saved; } while (0)

static unsigned long seed = 74755;
int list[COUNT + 1];

int next_random()
{
    seed = (seed * 1309 + 13849) & 65535;
    return (int) seed;
}

void quicksort(a, left, right)
int a[];
int left, right;
{
    register int i, j;
    int pivot;

    i = left, j = right;
    pivot = a[(left + right) / 2];
    do {
        while (a[i] < pivot) i++;
        while (pivot < a[j]) j--;
        if (i <= j) {
            SWAP(a[i], a[j]);
            i++, j--;
        }
    } while (i <= j);
    if (left < j) quicksort(a, left, j);
    if (i < right) quicksort(a, i, right);
}

int search(key, low, high)
int key, *low, *high;
{
    int *middle;

    while (low <= high)
        if (*(middle = low + (high - low) / 2) == key) return middle - list;
        else if (*middle < key) low = middle + 1;
        else high = middle - 1;
    return 0;
}

int main()
{
    int i, key;

    for (i = 1; i <= COUNT; i++) list[i] = next_random() % 1000 - 500;
    key = list[1];
    quicksort(list, 1, COUNT);
    for (i = 1; i <= COUNT; i++) printf("%d%c", list[i], i % 8 ? ' ' : '\n');
    return search(key, &list[1], &list[COUNT]);
}
