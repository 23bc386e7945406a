// expect: result 123
static int trail;

static int mark(int digit) { return trail = trail * 10 + digit; }
static int ignore(int a, int b) { return 0; }

int main(void) {
    ignore(mark(1) - mark(2), mark(3));
    return trail;
}
