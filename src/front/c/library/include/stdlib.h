#pragma once
#include <stddef.h>
#include <sys/types.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
void *aligned_alloc(size_t, size_t), *alloca(size_t);
int posix_memalign(void **, size_t, size_t);
void exit(int), _Exit(int), abort(void);
int atexit(void (*)(void)), system(const char *);
char *getenv(const char *);
int abs(int), atoi(const char *), rand(void);
long labs(long), atol(const char *), random(void), lrand48(void);
long long llabs(long long), atoll(const char *);
void srand(unsigned), srandom(unsigned), srand48(long);
double drand48(void), atof(const char *), strtod(const char *, char **);
float strtof(const char *, char **);
long strtol(const char *, char **, int);
long long strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
