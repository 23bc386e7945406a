#include <stddef.h>
#include <stdio.h>

typedef struct { float x, y; } vector;
typedef struct { char tag; vector at; short history[3]; } body;

static body moved(body b, vector by) {
    b.history[b.tag++ % 3] = b.at.x;
    b.at = (vector){b.at.x + by.x, b.at.y + by.y};
    return b;
}

int main(void) {
    body bodies[3] = {{0, {5, 6}}, {1, {7, 8}, {1, 2, 3}}};
    bodies[2] = moved(bodies[1], bodies[0].at);
    body saved = bodies[0];
    bodies[0] = bodies[2];
    bodies[2].history[0] = -1;
    saved.at = (vector){saved.at.y, saved.at.x};
    for (body *b = bodies; b != bodies + 3; b++)
        printf("%d %g %g %d %d\n", b->tag, b->at.x, b->at.y, b->history[0], b->history[1]);
    printf("%g %g %zu\n", saved.at.y, moved(saved, saved.at).at.x, offsetof(body, history));
}
