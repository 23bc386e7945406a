// `float` arithmetic stays in `float`, and no product is fused with a sum.
#include <float.h>
#include <stdio.h>

int main(void) {
    float tenth = 0.1f, sum = 0;
    for (int i = 0; i < 10; i++) sum += tenth;
    printf("%.9g %.17g %d\n", sum, tenth * 10.0, tenth == 0.1);
    double near_one = 1 + DBL_EPSILON;
    printf("%g %g %g\n", near_one * near_one - (1 + 2 * DBL_EPSILON), FLT_MAX, DBL_MIN);
    int count = 7;
    count *= 1.5;
    unsigned long most = -1;
    printf("%d %d %.1f %.1f\n", count, (int)-2.9, (float)16777217, (double)most);
    double zero = 0, nan = zero / zero;
    printf("%f %f %d %d %d\n", 1 / zero, -zero, nan == nan, nan != nan, !nan);
    printf("%d %u\n", (_Bool)0.25, (unsigned)4e9);
    return 0;
}
