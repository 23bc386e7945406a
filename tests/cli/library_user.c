/* Calls the functions of the embedded library. It must print what it prints with glibc. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int sign(int x) { return (x > 0) - (x < 0); }

static void random_numbers(void) {
    unsigned seeds[] = {0, 1, 42, 2147483647, 2147483648u, 4294967295u};
    for (int i = 0; i < 70; i++) printf("%d\n", rand());
    for (int s = 0; s < 6; s++) {
        srand(seeds[s]);
        for (int i = 0; i < 35; i++) printf("%ld\n", random());
        srand48(seeds[s]);
        printf("%.17g\n", drand48());
        printf("%ld\n", lrand48());
    }
}

static void characters(void) {
    for (int c = EOF; c < 256; c++) {
        printf("%d%d%d%d%d%d", !isalnum(c), !isalpha(c), !isblank(c), !iscntrl(c), !isdigit(c),
               !isgraph(c));
        printf("%d%d%d%d%d%d", !islower(c), !isprint(c), !ispunct(c), !isspace(c), !isupper(c),
               !isxdigit(c));
        printf(" %d %d\n", tolower(c), toupper(c));
    }
}

static void strings(void) {
    char words[7][12] = {"", "a", "abcab", "abd", "\xc3\xa9", " \t-120x", "+2147483647"};
    for (int i = 0; i < 7; i++) {
        char *word = words[i], joined[32];
        printf("%zu %zu %d\n", strlen(word), strnlen(word, 2), atoi(word));
        printf("[%s] [%6s] [%-6s] [%.2s] [%4.2s]\n", word, word, word, word, word);
        for (int j = 0; j < 7; j++) {
            char *first = strchr(word, words[j][0]), *last = strrchr(word, words[j][0]);
            printf("%d %d ", sign(strcmp(word, words[j])), sign(strncmp(word, words[j], 2)));
            printf("%ld %ld ", first ? first - word : -1, last ? last - word : -1);
            puts(strcat(strcpy(joined, word), words[j]));
        }
        strncpy(strcpy(joined, "xxxxxx"), word, 4);
        for (int k = 0; k < 6; k++) putchar(joined[k] ? joined[k] : '.');
        fputs(word, stdout);
        fputc('\n', stdout);
    }
}

static void floats(void) {
    double values[] = {-INFINITY, -2.5, -0.0, 1e-310, 0.5, 3, INFINITY, NAN};
    for (int i = 0; i < 8; i++) {
        double x = values[i];
        printf("%d %d %d %d ", !isnan(x), isinf(x), !isfinite(x), !signbit(x));
        printf("%d %d\n", fpclassify(x), fpclassify((float)x));
        for (int j = 0; j < 8; j++) {
            double y = values[j];
            printf("%g %g %g %g\n", fmin(x, y), fmax(x, y), fminf(x, y) + 0.0, fmaxf(x, y) + 0.0);
        }
    }
    printf("%ld %ld %d %ld\n", lround(-2.5), lrint(2.5), abs(-3), labs(-4));
}

static void blocks(void) {
    int *block = calloc(3, sizeof *block);
    block[2] = 7;
    block = realloc(block, 9 * sizeof *block);
    block[8] = 1;
    printf("%d %d %d\n", block[0], block[2], block[8]);
    free(block);
}

int main(void) {
    random_numbers();
    characters();
    strings();
    floats();
    blocks();
    return 0;
}
