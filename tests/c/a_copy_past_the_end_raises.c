// expect: out-of-bounds 6
#include <string.h>

int main(int argc, char **argv) {
    int from[8] = {1}, to[4];
    memcpy(to, from, (4 + argc) * sizeof(int));
    return to[0];
}
