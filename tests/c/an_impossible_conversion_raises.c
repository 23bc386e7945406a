// expect: invalid-conversion 5
int main(void) {
    double x = 1;
    for (int i = 0; i < 12; i++) x *= 10;
    return (int)x;
}
