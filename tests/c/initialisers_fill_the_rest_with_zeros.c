#include <stdio.h>

struct point { int x, y; };
struct shape { char name[6]; struct point corners[2]; double weight; };

int sparse[8] = {[5] = 50, 60, [1] = 10};
int flat[2][3] = {1, 2, 3, 4};
struct shape shapes[] = {{"box", {{1, 2}, {3, 4}}, 0.5}, [2] = {.corners[1].y = 9, .name = "dot"}};
int *middle = &sparse[5];

static int next_ticket(void) {
    static int ticket = 100;
    return ticket++;
}

static int sum(const int *x, int n) { return n ? *x + sum(x + 1, n - 1) : 0; }

int main(void) {
    printf("%d %d %d\n", sum(sparse, 8), flat[1][0] + flat[1][2], middle[1]);
    for (unsigned i = 0; i < sizeof shapes / sizeof *shapes; i++)
        printf("%s %d %g\n", shapes[i].name, shapes[i].corners[1].y, shapes[i].weight);
    for (int i = 0; i < 3; i++) {
        int fresh[3] = {next_ticket()};
        fresh[i] += 1;
        struct point *p = &(struct point){.y = i};
        printf("%d %d %d\n", sum(fresh, 3), p->x + p->y, sum((int[]){i, 2, 3}, 3));
    }
    printf("%zu\n", sizeof(struct shape));
}
