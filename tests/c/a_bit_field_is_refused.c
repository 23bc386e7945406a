// expect: error 3 bit-field
int main(void) {
    struct { unsigned low : 3; } flags = {9}; return flags.low;
}
