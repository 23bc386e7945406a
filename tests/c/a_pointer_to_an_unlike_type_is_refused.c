// expect: error 4 float
int main(void) {
    float real = 1.0f;
    return *(int *)&real >> 24;
}
