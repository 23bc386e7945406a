#include <stdio.h>

int main(void) {
    int squares[8], is_filled = 0, out[8];
#pragma omp parallel for private(squares) firstprivate(is_filled)
    for (int i = 0; i < 8; i++) {
        if (!is_filled)
            for (int k = 0; k < 8; k++) squares[k] = k * k;
        is_filled = 1;
        out[i] = squares[7 - i];
    }
    printf("%d %d %d\n", out[0], out[3], is_filled);

#pragma omp parallel
    {
        int row = -1;
#pragma omp for private(squares)
        for (int i = 0; i < 8; i++) {
            if (row != i / 4)
                for (int k = 0; k < 4; k++) squares[k] = i / 4 + k * k;
            row = i / 4;
            out[i] = squares[i % 4];
        }
    }
    printf("%d %d\n", out[2], out[7]);
}
