// `qsort`, `memcmp`, `strstr`, and the functions that take a float apart.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct item { int key; char tag; };

static int by_key(const void *a, const void *b) {
    return ((const struct item *)a)->key - ((const struct item *)b)->key;
}

static int sign(int x) { return (x > 0) - (x < 0); }

static int choose(const char *name) {
    if (!strcmp(name, "one")) return 1;
    if (!strncmp(name, "twofold", 3)) return 2;
    return -(int)strlen(name) * sign(strcmp(name, "other"));
}

int main(void) {
    struct item items[] = {{3, 'a'}, {1, 'b'}, {3, 'c'}, {0, 'd'}, {2, 'e'}};
    qsort(items, 5, sizeof *items, by_key);
    for (int i = 0; i < 5; i++) putchar(items[i].tag);

    int a[] = {1, 256}, b[] = {1, 1};
    printf(" %d %d %s\n", memcmp(a, b, 4), sign(memcmp(a, b, 8)), strstr("haystack", "st"));
    printf("%d %d %d\n", choose("one"), choose("two"), choose("oth"));

    double values[] = {-12.75, 5e-324, 0}, whole;
    for (int i = 0; i < 3; i++) {
        int exponent;
        double fraction = frexp(values[i], &exponent), rest = modf(values[i], &whole);
        printf("%a %d %g %g %g\n", fraction, exponent, rest, whole, ldexp(values[i], 1030 - 2100 * !i));
    }
    return 0;
}
