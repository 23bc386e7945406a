// expect: out-of-bounds 6
int grid[4][3];

int main(void) {
    int sum = 0;
    for (int j = 0; j <= 3; j++) sum += grid[1][j];
    return sum;
}
