// expect: out-of-bounds 8
struct node { int value; struct node *next; };

int main(void) {
    struct node last = {2, 0}, first = {1, &last}, *p = &first;
    int sum = 0;
    for (int i = 0; i < 3; i++) {
        sum += p->value;
        if (i < 2) p = p->next;
    }
    return sum;
}
