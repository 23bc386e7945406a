#include <stdio.h>

static int classify(int n) {
    int score = 0;
    switch (n) {
    case 0: score += 1;
    default: score += 10;
    case 2: score += 100; break;
    case 3:
    case 4: return -n;
    }
    return score;
}

static int find(int wanted) {
    int i, j;
    for (i = 1; i < 6; i++)
        for (j = 1; j < 6; j++) {
            if (j == i) continue;
            if (j > i + 2) break;
            if (i * j == wanted) goto found;
        }
    return -1;
found:
    return 10 * i + j;
}

int main(void) {
    for (int n = 0; n < 6; n++) {
        switch (n & 3) {
        case 1: continue;
        case 2: break;
        }
        printf("%d %d\n", classify(n), find(n + 10));
    }
    int steps = 0, n = 27;
again:
    n = n % 2 ? 3 * n + 1 : n / 2;
    steps++;
    if (n != 1) goto again;
    if (steps > 100) goto inside;
    if (steps < 0) {
        puts("skipped");
    inside:
        puts("inside");
    }
    do {
        if (++n < 3) continue;
        steps++;
    } while (n < 5);
    return steps;
}
