#include <stdio.h>
#include <stdlib.h>

static void finish(int status) {
    fprintf(stderr, "leaving with %d\n", status);
    exit(status);
}

int main(int argc, char **argv) {
    printf("[%5d] [%-5d] [%05d] [%+d] [%x] [%#o] [%c] 100%%\n", 42, 42, -42, 42, 255, 8, 'z');
    printf("[%8.3f] [%e] [%g] [%g] [%.0f]\n", 3.14159, 12345.678, 1e-5, 100000.0, 2.5);
    printf("[%s] [%6s] [%-6s] [%.2s] [%*d]\n", "abc", "abc", "abc", "abc", 4, 7);
    printf("[%hhd] [%hu] [%lu]", 300, -1, -1L);
    putchar('\n');
    puts("a line" " in two parts\t\x41\101");
    fprintf(stdout, "%d argument", argc);
    for (int i = 0; i < 5; i++) {
        fprintf(stderr, "%0.2lf ", i / 4.0);
        if (i == 3) finish(i + 4);
    }
    puts("not reached");
}
