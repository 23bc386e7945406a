// expect: error 5 double
int main(void) {
    double real = 1.0;
    void *anything = &real;
    return *(long *)anything >> 56;
}
