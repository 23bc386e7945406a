// On a small fabric, a phase gets the base of the nodes from a slot, and computes their number itself.
#include <stdio.h>
#include <stdlib.h>

struct point { int x, y, z; } origin;
static int one = 1;

int main(void) {
    int limit = 26;
    struct node { int value; struct node *next; } *head = NULL;
    for (int i = 0; i < 4; i++) {
        struct node *cell = malloc(sizeof(struct node));
        cell->value = limit / (i + 1);
        cell->next = head;
        head = cell;
    }
    for (struct node *cell = head; cell; cell = cell->next) {
        limit = limit * 3 + (long)cell->value;
        limit = 2;
        for (int i = 0; i < limit; i++) {
            if (i > 2) break;
        }
    }
    printf("%d %d %d %d\n", one, origin.x, origin.y, origin.z);
}
