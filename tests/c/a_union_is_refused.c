// expect: error 3 union
int main(void) {
    union { float real; int word; } bits = {1.0f};
    return bits.word >> 24;
}
