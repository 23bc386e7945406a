/* The functions of the C library that are not built in. This file is not preprocessed. */

typedef unsigned long size_t;
typedef struct __csa_file { int descriptor; } FILE;

/* These are built in. */
void *malloc(size_t), free(void *), exit(int);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
int fprintf(FILE *, const char *, ...);
double fabs(double), copysign(double, double), round(double), rint(double), trunc(double);
float roundf(float), rintf(float);
void __csa_assert(_Bool holds, const char *literal_message);
void __csa_in_order(const char *literal_name), __csa_thread_number_is_used(void);
size_t __csa_size_of_block(const void *);
unsigned char __csa_byte(const void *scalars, size_t number);
void *__csa_advance(const void *pointer, size_t bytes);

int errno;

/* stdlib.h */

void abort(void) { __csa_assert(0, "abort() is called"); }
void _Exit(int status) { exit(status); }

/* `malloc` gives zeros, and a program cannot see where a block is. */
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *aligned_alloc(size_t alignment, size_t size) { return malloc(size); }
void *memalign(size_t alignment, size_t size) { return malloc(size); }

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = malloc(size);
    return 0;
}

void *realloc(void *old, size_t size) {
    void *block = malloc(size);
    if (old) {
        size_t old_size = __csa_size_of_block(old);
        memcpy(block, old, old_size < size ? old_size : size);
        free(old);
    }
    return block;
}

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }

/* glibc's generator adds the numbers of 3 and of 31 steps ago. This is its state for seed 1. */
static unsigned rand_state[31] = {
    0x991539b1, 0x16a5bce3, 0x6774a4cd, 0x3e01511e, 0x4e508aaa, 0x61048c05, 0xf5500617, 0x846b7115,
    0x6a19892c, 0x896a97af, 0xdb48f936, 0x14898454, 0x37ffd106, 0xb58bff9c, 0x59e17104, 0xcf918a49,
    0x09378c83, 0x52c7a471, 0x8d293ea9, 0x1f4fc301, 0xc3db71be, 0x39b44e1c, 0xf8a44ef9, 0x4c8b80b1,
    0x19edc328, 0x87bf4bdd, 0xc9b240e5, 0xe9ee4b1b, 0x4382aee7, 0x535b6b41, 0xf3bec5da,
};
static int rand_position;

static int next_random(void) {
    int rear = rand_position;
    int front = rear < 28 ? rear + 3 : rear - 28;
    unsigned sum = rand_state[front] + rand_state[rear];
    rand_state[front] = sum;
    rand_position = rear < 30 ? rear + 1 : 0;
    return sum >> 1;
}

static void seed_random(unsigned seed) {
    long word = seed ? (int)seed : 1;
    for (int i = 0; i < 31; i++) {
        rand_state[i] = word;
        word = word * 16807 % 2147483647;
        if (word < 0) word += 2147483647;
    }
    rand_position = 0;
    for (int i = 0; i < 310; i++) next_random();
}

int rand(void) { __csa_in_order("rand"); return next_random(); }
long random(void) { __csa_in_order("random"); return next_random(); }
void srand(unsigned seed) { __csa_in_order("srand"); seed_random(seed); }
void srandom(unsigned seed) { __csa_in_order("srandom"); seed_random(seed); }

/* POSIX gives this generator's constants. */
static unsigned long rand48_state;

static unsigned long next_48_bits(void) {
    rand48_state = (rand48_state * 0x5deece66d + 11) & 0xffffffffffff;
    return rand48_state;
}

double drand48(void) { __csa_in_order("drand48"); return next_48_bits() / 281474976710656.0; }
long lrand48(void) { __csa_in_order("lrand48"); return next_48_bits() >> 17; }

void srand48(long seed) {
    __csa_in_order("srand48");
    rand48_state = (seed & 0xffffffff) << 16 | 0x330e;
}

static long read_decimal(const char *text) {
    long i = 0, value = 0;
    while (text[i] == ' ' | text[i] - 9u < 5) i++;
    _Bool is_negative = text[i] == '-';
    i += is_negative | text[i] == '+';
    for (; text[i] - 48u < 10; i++) value = value * 10 + (text[i] - '0');
    return is_negative ? -value : value;
}

int atoi(const char *text) { return read_decimal(text); }
long atol(const char *text) { return read_decimal(text); }
long long atoll(const char *text) { return read_decimal(text); }

/* ctype.h */

static int is_between(int c, unsigned first, unsigned last) { return c - first <= last - first; }
static int is_letter(int c) { return is_between(c | 32, 'a', 'z'); }
static int is_letter_or_digit(int c) { return is_letter(c) | is_between(c, '0', '9'); }

int isalnum(int c) { return is_letter_or_digit(c); }
int isalpha(int c) { return is_letter(c); }
int isascii(int c) { return is_between(c, 0, 127); }
int isblank(int c) { return c == ' ' | c == '\t'; }
int iscntrl(int c) { return is_between(c, 0, 31) | c == 127; }
int isdigit(int c) { return is_between(c, '0', '9'); }
int isgraph(int c) { return is_between(c, '!', '~'); }
int islower(int c) { return is_between(c, 'a', 'z'); }
int isprint(int c) { return is_between(c, ' ', '~'); }
int ispunct(int c) { return is_between(c, '!', '~') & !is_letter_or_digit(c); }
int isspace(int c) { return c == ' ' | is_between(c, '\t', '\r'); }
int isupper(int c) { return is_between(c, 'A', 'Z'); }
int isxdigit(int c) { return is_between(c, '0', '9') | is_between(c | 32, 'a', 'f'); }
int tolower(int c) { return is_between(c, 'A', 'Z') ? c + 32 : c; }
int toupper(int c) { return is_between(c, 'a', 'z') ? c - 32 : c; }

/* string.h */

static size_t length_within(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length]) length++;
    return length;
}

static size_t length_of(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

size_t strlen(const char *text) { return length_of(text); }
size_t strnlen(const char *text, size_t limit) { return length_within(text, limit); }
void bzero(void *block, size_t size) { memset(block, 0, size); }

int strcmp(const char *a, const char *b) {
    size_t i = 0;
    while (a[i] != 0 & a[i] == b[i]) i++;
    return (unsigned char)a[i] - (unsigned char)b[i];
}

int strncmp(const char *a, const char *b, size_t limit) {
    size_t i = 0;
    while (i < limit && a[i] != 0 & a[i] == b[i]) i++;
    return i < limit ? (unsigned char)a[i] - (unsigned char)b[i] : 0;
}

static char *copy_text(char *to, const char *from) {
    for (size_t i = 0; (to[i] = from[i]); i++) {}
    return to;
}

char *strcpy(char *to, const char *from) { return copy_text(to, from); }
char *strdup(const char *text) { return copy_text(malloc(length_of(text) + 1), text); }

char *strcat(char *to, const char *from) {
    copy_text(to + length_of(to), from);
    return to;
}

char *strncpy(char *to, const char *from, size_t size) {
    size_t length = length_within(from, size);
    for (size_t i = 0; i < size; i++) to[i] = i < length ? from[i] : 0;
    return to;
}

char *strchr(const char *text, int c) {
    size_t i = 0;
    while (text[i] != 0 & text[i] != (char)c) i++;
    return text[i] == (char)c ? (char *)text + i : 0;
}

char *strrchr(const char *text, int c) {
    long i = length_of(text);
    while (i >= 0 && text[i] != (char)c) i--;
    return i >= 0 ? (char *)text + i : 0;
}

char *strstr(const char *text, const char *wanted) {
    size_t length = length_of(wanted);
    while (strncmp(text, wanted, length) != 0)
        if (!*text++) return 0;
    return (char *)text;
}

int memcmp(const void *a, const void *b, size_t bytes) {
    int difference = 0;
    for (size_t i = 0; i < bytes && difference == 0; i++)
        difference = __csa_byte(a, i) - __csa_byte(b, i);
    return difference;
}

/* A merge sort, so equal items keep their order, as they do with glibc. */
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    void *old = malloc(count * size);
    for (size_t run = 1; run < count; run *= 2) {
        memcpy(old, items, count * size);
        for (size_t start = 0; start < count; start += 2 * run) {
            size_t middle = start + run < count ? start + run : count;
            size_t end = middle + run < count ? middle + run : count;
            for (size_t left = start, right = middle, to = start; to < end; to++) {
                _Bool takes_left = right == end || (left < middle &&
                    compare(__csa_advance(old, left * size), __csa_advance(old, right * size)) <= 0);
                size_t from = takes_left ? left++ : right++;
                memcpy(__csa_advance(items, to * size), __csa_advance(old, from * size), size);
            }
        }
    }
    free(old);
}

unsigned __builtin_bswap32(unsigned x) {
    return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}

/* stdio.h */

static FILE input_file = {0}, output_file = {1}, error_file = {2};
FILE *const stdin = &input_file, *const stdout = &output_file, *const stderr = &error_file;

static int put_byte(int c, FILE *to) {
    fprintf(to, "%c", c);
    return (unsigned char)c;
}

static int put_text(const char *text, FILE *to) {
    int length = 0;
    for (; text[length]; length++) put_byte(text[length], to);
    return length;
}

int fputc(int c, FILE *to) { return put_byte(c, to); }
int putc(int c, FILE *to) { return put_byte(c, to); }
int putchar(int c) { return put_byte(c, &output_file); }
int fputs(const char *text, FILE *to) { put_text(text, to); return 1; }

int puts(const char *text) {
    int length = put_text(text, &output_file);
    put_byte('\n', &output_file);
    return length + 1;
}

/* Nothing is buffered. */
int fflush(FILE *file) { return 0; }
void setbuf(FILE *file, char *buffer) {}
int setvbuf(FILE *file, char *buffer, int mode, size_t size) { return 0; }

/* This is `%s`. A negative precision is none, and a negative width pads on the right. */
void __csa_print_text(FILE *to, const char *text, int width, int precision, _Bool is_left) {
    if (width == 0 & precision < 0) {
        put_text(text, to);
        return;
    }
    int length = length_within(text, precision);
    int columns = width < 0 ? -width : width;
    if (columns < length) columns = length;
    int first = is_left | width < 0 ? 0 : columns - length;
    for (int i = -first; i < columns - first; i++) {
        put_byte(i >= 0 & i < length ? text[i] : ' ', to);
    }
}

/* math.h */

double fmin(double x, double y) { return x < y | y != y ? x : y; }
double fmax(double x, double y) { return x > y | y != y ? x : y; }
double fdim(double x, double y) { return x <= y ? 0 : x - y; }
float fminf(float x, float y) { return x < y | y != y ? x : y; }
float fmaxf(float x, float y) { return x > y | y != y ? x : y; }
float fdimf(float x, float y) { return x <= y ? 0 : x - y; }
long lround(double x) { return round(x); }
long lroundf(float x) { return roundf(x); }
long lrint(double x) { return rint(x); }
long lrintf(float x) { return rintf(x); }
long long llround(double x) { return round(x); }
long long llrint(double x) { return rint(x); }

int __csa_isnan(double x) { return x != x; }
int __csa_isfinite(double x) { return fabs(x) <= 1.7976931348623157e308; }
int __csa_isinf(double x) { return (x > 1.7976931348623157e308) - (x < -1.7976931348623157e308); }
int __csa_signbit(double x) { return copysign(1, x) < 0; }

int __csa_classify(double x, double least_normal) {
    return x != x ? 0 : __csa_isinf(x) ? 1 : x == 0 ? 2 : fabs(x) < least_normal ? 3 : 4;
}

double modf(double x, double *whole) {
    *whole = trunc(x);
    return copysign(__csa_isinf(x) ? 0 : x - *whole, x);
}

static double power_of_two(long exponent) {
    unsigned long bits = (exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

double frexp(double x, int *exponent) {
    *exponent = 0;
    if (x == 0 || !__csa_isfinite(x)) return x;
    int boost = fabs(x) < 0x1p-1022 ? 64 : 0;
    x *= power_of_two(boost);
    unsigned long bits;
    memcpy(&bits, &x, sizeof bits);
    *exponent = (int)(bits >> 52 & 0x7ff) - 1022 - boost;
    bits = (bits & ~(0x7fful << 52)) | 1022ul << 52;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* The first product is exact, so a result that is too small to be normal is rounded once. */
double ldexp(double x, int exponent) {
    int own;
    double fraction = frexp(x, &own);
    long total = (long)own + exponent;
    total = total > 2000 ? 2000 : total < -2000 ? -2000 : total;
    return fraction * power_of_two(total / 2) * power_of_two(total - total / 2);
}

/* omp.h, for one team of one thread */

typedef struct { int __is_set; } omp_lock_t;
typedef struct { int __depth; } omp_nest_lock_t;

int omp_get_thread_num(void) { __csa_thread_number_is_used(); return 0; }
int omp_get_team_num(void) { __csa_thread_number_is_used(); return 0; }
int omp_get_num_threads(void) { return 1; }
int omp_get_max_threads(void) { return 1; }
int omp_get_thread_limit(void) { return 1; }
int omp_get_num_procs(void) { return 1; }
int omp_get_num_teams(void) { return 1; }
int omp_in_parallel(void) { return 0; }
int omp_get_dynamic(void) { return 0; }
int omp_get_nested(void) { return 0; }
int omp_get_num_devices(void) { return 0; }
int omp_get_default_device(void) { return 0; }
int omp_is_initial_device(void) { return 1; }
void omp_set_num_threads(int count) {}
void omp_set_dynamic(int is_on) {}
void omp_set_nested(int is_on) {}
void omp_set_max_active_levels(int count) {}
void omp_set_default_device(int device) {}
void omp_set_schedule(unsigned kind, int chunk) {}

void omp_init_lock(omp_lock_t *lock) { lock->__is_set = 0; }
void omp_destroy_lock(omp_lock_t *lock) {}
void omp_set_lock(omp_lock_t *lock) { __csa_in_order("omp_set_lock"); lock->__is_set = 1; }
void omp_unset_lock(omp_lock_t *lock) { lock->__is_set = 0; }

int omp_test_lock(omp_lock_t *lock) {
    __csa_in_order("omp_test_lock");
    int was_free = !lock->__is_set;
    lock->__is_set = 1;
    return was_free;
}

void omp_init_nest_lock(omp_nest_lock_t *lock) { lock->__depth = 0; }
void omp_destroy_nest_lock(omp_nest_lock_t *lock) {}
void omp_unset_nest_lock(omp_nest_lock_t *lock) { lock->__depth--; }

void omp_set_nest_lock(omp_nest_lock_t *lock) {
    __csa_in_order("omp_set_nest_lock");
    lock->__depth++;
}

int omp_test_nest_lock(omp_nest_lock_t *lock) {
    __csa_in_order("omp_test_nest_lock");
    return ++lock->__depth;
}
