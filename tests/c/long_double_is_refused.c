// expect: error 3 long double
int main(void) {
    long double third = 1.0L / 3;
    return third * 3;
}
