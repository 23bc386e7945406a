// csa run examples/primes.c

// Finds primes with a linked list of those so far. Each keeps its next multiple.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct prime {
    int value, multiple;
    struct prime *next;
};

static bool has_factor(struct prime *list, int n) {
    for (struct prime *p = list; p != NULL && p->value * p->value <= n; p = p->next) {
        while (p->multiple < n) p->multiple += p->value;
        if (p->multiple == n) return true;
    }
    return false;
}

int main(void) {
    struct prime *list = NULL, **end = &list;
    for (int n = 2; n < 100; n++) {
        if (has_factor(list, n)) continue;
        *end = malloc(sizeof **end);
        **end = (struct prime){.value = n, .multiple = n * n};
        end = &(*end)->next;
    }
    while (list != NULL) {
        struct prime *first = list;
        list = first->next;
        printf("%d%c", first->value, list ? ' ' : '\n');
        free(first);
    }
    return 0;
}
