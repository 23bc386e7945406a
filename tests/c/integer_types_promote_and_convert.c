// Promotions, the usual conversions, and the types of constants.
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef unsigned char byte;
enum colour { RED, GREEN = 5, BLUE, BELOW = -2 };

int main(void) {
    char c = 200;
    byte b = 250;
    unsigned short big = USHRT_MAX;
    bool flag = 256;
    int most = INT_MAX;
    b += 10;
    printf("%d %d %d %d %d\n", c, b, ~b, flag, most + 1);
    printf("%d %d %d %d\n", -1 < 1u, -1L < 1u, -1 < big, -1 < 0x80000000);
    printf("%d %d %d %u %d\n", -7 / 2, -7 % 2, -7 >> 1, -7u >> 1, big * big);
    printf("%ld %lu %lld\n", (long)(unsigned)c, (unsigned long)c, LLONG_MIN);
    printf("%zu %zu %zu %zu\n", sizeof 'a', sizeof(c + c), sizeof 2147483648, sizeof(int *));
    enum colour colour = BLUE;
    printf("%d %d %d\n", colour, BELOW, _Generic(c + 1u, unsigned: 1, default: 0));
    int8_t small = INT8_MIN;
    uint64_t hash = UINT64_C(0xcbf29ce484222325) * 0x100000001b3;
    small--;
    flag--;
    printf("%" PRId8 " %" PRIx64 " %" PRIu32 " %d\n", small, hash, (uint32_t)hash, flag);
    return (byte)-3;
}
