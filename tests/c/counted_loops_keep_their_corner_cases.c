// Arrays before a loop's test, huge steps, and loops that never run.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

int steps[] = {INT_MAX, 3};

int main(int argc, char **argv) {
    int total = 0;
    for (int i = 0;; i++) {
        int fresh[4] = {0};
        if (i >= 5) break;
        fresh[i & 1] += 1;
        total += fresh[0] + fresh[1];
    }
    for (int s = 0; s < 2; s++)
        for (int i = 0; i < 10; i += steps[s]) total += 100;
    for (int i = 1; i < argc; i++) sscanf(argv[i], "%d", &total);

    char *empty = NULL;
    for (int i = 0; i < 3; i++) {
        free(empty);
        empty = malloc(0);
    }
    printf("%d\n", total);
    return 0;
}
