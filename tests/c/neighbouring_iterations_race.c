// expect: data-race 6
int a[8];

int main(void) {
#pragma omp parallel for
    for (int i = 1; i < 8; i++) a[i] = a[i - 1] + 1;
    return a[7];
}
