#include <stdio.h>

typedef double (*integrand)(double);

static double square(double x) { return x * x; }
static double line(double x) { return 2 * x + 1; }

static double integrate(integrand f, int steps) {
    double sum = 0;
    for (int i = 0; i < steps; i++) sum += (*f)((i + 0.5) / steps);
    return sum / steps;
}

int main(void) {
    integrand chosen = &line;
    printf("%g %g %g\n", integrate(square, 8), integrate(chosen, 4), chosen(3));
}
