#include <stdio.h>

int plain = 1, listed = 2;
#pragma omp declare target(listed)
#pragma omp declare target
int enclosed = 3;
#pragma omp end declare target

static void bump(int *it) { *it += 100; }

int main(void) {
    int n = 4, lost = 10, kept = 20, pointed = 30, sum = 40, last = 50;
    int a[4] = {0}, *p = a;
    struct { int x; } whole = {5};
#pragma omp target map(tofrom : kept, p[0:n])
    {
        lost++, kept++, plain++, listed++, enclosed++, whole.x++;
        bump(&pointed);
        while (n--) *p++ = lost + pointed + plain;
    }
    printf("%d %d %d %d %d %d\n", n, lost, kept, pointed, whole.x, (int)(p - a));
    printf("%d %d %d %d\n", plain, listed, enclosed, a[3]);

#pragma omp target defaultmap(tofrom : scalar)
    lost++;
#pragma omp target data map(to : a)
    lost += 2;
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last)
    for (int i = 0; i < 4; i++) sum += last = a[i];
    printf("%d %d %d\n", lost, sum, last);

#pragma omp target
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 4; i++) sum += a[i];
    printf("%d\n", sum);
}
