// expect: error 5 fopen
#include <stdio.h>

int main(void) {
    return fopen("input.txt", "r") == NULL;
}
