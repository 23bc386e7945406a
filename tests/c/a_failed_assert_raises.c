// expect: assertion-failed 5
#include <assert.h>

int main(int argc, char **argv) {
    assert(argc == 2);
    return 0;
}
