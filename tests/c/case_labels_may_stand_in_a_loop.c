// Duff's device: a `switch` jumps forward into the body of a loop.
#include <stdio.h>

static void copy(short *to, const short *from, int count) {
    int rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { *to++ = *from++;
    case 3:      *to++ = *from++;
    case 2:      *to++ = *from++;
    case 1:      *to++ = *from++;
            } while (--rounds > 0);
    }
}

int main(void) {
    short from[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, to[9] = {0};
    for (int count = 1; count < 9; count += 3) {
        copy(to, from, count);
        printf("%d %d\n", to[count - 1], to[count]);
    }
}
