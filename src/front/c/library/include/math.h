#pragma once
typedef float float_t;
typedef double double_t;

#define HUGE_VAL 1e999
#define HUGE_VALF 1e99F
#define INFINITY 1e99F
#define NAN (0.0F / 0.0F)
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

int __csa_isnan(double), __csa_isinf(double), __csa_isfinite(double), __csa_signbit(double);
int __csa_classify(double, double);
#define isnan(x) __csa_isnan(x)
#define isinf(x) __csa_isinf(x)
#define isfinite(x) __csa_isfinite(x)
#define signbit(x) __csa_signbit(x)
#define fpclassify(x) __csa_classify(x, sizeof(x) == 4 ? __FLT_MIN__ : __DBL_MIN__)
#define isnormal(x) (fpclassify(x) == FP_NORMAL)
#define isgreater(x, y) ((x) > (y))
#define isgreaterequal(x, y) ((x) >= (y))
#define isless(x, y) ((x) < (y))
#define islessequal(x, y) ((x) <= (y))
#define isunordered(x, y) (isnan(x) | isnan(y))

double sqrt(double), cbrt(double), fabs(double), floor(double), ceil(double), trunc(double);
double round(double), rint(double), nearbyint(double), exp(double), exp2(double), expm1(double);
double log(double), log2(double), log10(double), log1p(double), logb(double), sin(double);
double cos(double), tan(double), asin(double), acos(double), atan(double), sinh(double);
double cosh(double), tanh(double), asinh(double), acosh(double), atanh(double), erf(double);
double erfc(double), lgamma(double), tgamma(double), pow(double, double), hypot(double, double);
double atan2(double, double), fmod(double, double), remainder(double, double);
double copysign(double, double), fmin(double, double), fmax(double, double), fdim(double, double);
double nextafter(double, double);
float sqrtf(float), cbrtf(float), fabsf(float), floorf(float), ceilf(float), truncf(float);
float roundf(float), rintf(float), nearbyintf(float), expf(float), exp2f(float), expm1f(float);
float logf(float), log2f(float), log10f(float), log1pf(float), logbf(float), sinf(float);
float cosf(float), tanf(float), asinf(float), acosf(float), atanf(float), sinhf(float);
float coshf(float), tanhf(float), asinhf(float), acoshf(float), atanhf(float), erff(float);
float erfcf(float), lgammaf(float), tgammaf(float), powf(float, float), hypotf(float, float);
float atan2f(float, float), fmodf(float, float), remainderf(float, float), copysignf(float, float);
float fminf(float, float), fmaxf(float, float), fdimf(float, float), nextafterf(float, float);
double fma(double, double, double), frexp(double, int *), ldexp(double, int);
double modf(double, double *), scalbn(double, int), nan(const char *);
float fmaf(float, float, float), frexpf(float, int *), ldexpf(float, int);
float modff(float, float *), scalbnf(float, int), nanf(const char *);
int ilogb(double), ilogbf(float);
long lrint(double), lrintf(float), lround(double), lroundf(float);
long long llrint(double), llrintf(float), llround(double), llroundf(float);
long double fabsl(long double), sqrtl(long double), expl(long double), logl(long double);
long double sinl(long double), cosl(long double), powl(long double, long double);
