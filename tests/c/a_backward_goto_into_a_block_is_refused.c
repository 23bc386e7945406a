// expect: error 9 goto
int main(int argc, char **argv) {
    int n = 0;
    if (argc > 1) {
        n += 10;
    inside:
        n++;
    }
    if (n < 3) goto inside;
    return n;
}
