#include <stdio.h>
#include <stdlib.h>

int main(void) {
    for (int i = 0; i < 3; i++) printf("%d\n", rand());
    srand(2024);
    for (int i = 0; i < 3; i++) printf("%d\n", rand() % 1000);
    printf("%d %d %ld\n", RAND_MAX, abs(-5), labs(-5000000000));
}
