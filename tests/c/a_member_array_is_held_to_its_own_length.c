// expect: out-of-bounds 5
struct record { int values[3], next; };

static void clear(struct record *r, int count) {
    for (int i = 0; i < count; i++) r->values[i] = 0;
}

int main(void) {
    struct record r = {{1, 2, 3}, 4};
    clear(&r, 4);
    return r.next;
}
