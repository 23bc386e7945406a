// expect: out-of-bounds 6
int first[4], second[4];

int main(int argc, char **argv) {
    int *p = argc == 1 ? first : second;
    for (int i = 0; i < 5; i++) *p++ = i;
    return second[0];
}
