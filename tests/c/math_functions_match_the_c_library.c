// Six digits are shown, since the last bit of a function may differ between libraries.
#include <math.h>
#include <stdio.h>

int main(void) {
    double x = 0.75;
    float f = 2.5f;
    printf("%.6f %.6f %.6f %.6f\n", sin(x), cos(x), exp(x), log(x));
    printf("%.6f %.6f %.6f\n", pow(x, 2.5), atan2(x, -1), sqrt(x));
    printf("%.4f %.4f %.4f\n", sqrtf(f), expf(f), fabsf(-f));
    printf("%g %g %g %g %g\n", floor(-f), ceil(-f), round(f), trunc(-f), fma(x, 4, 1));
    printf("%g %g %g %g\n", fmin(NAN, x), fmax(x, NAN), fminf(f, NAN), fmax(-INFINITY, x));
    printf("%d %d %.6f\n", !!isnan(NAN), !!isinf(x), M_PI);
    return 0;
}
