#pragma once
#define complex _Complex
#define _Complex_I 1.0iF
#define I _Complex_I
double creal(double complex), cimag(double complex), cabs(double complex), carg(double complex);
float crealf(float complex), cimagf(float complex), cabsf(float complex), cargf(float complex);
double complex conj(double complex), cexp(double complex), clog(double complex);
double complex csqrt(double complex), csin(double complex), ccos(double complex);
double complex cpow(double complex, double complex);
float complex conjf(float complex), cexpf(float complex), csqrtf(float complex);
