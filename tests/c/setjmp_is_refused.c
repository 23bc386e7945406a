// expect: error 5 jmp
#include <setjmp.h>

int main(void) {
    jmp_buf start; return setjmp(start);
}
