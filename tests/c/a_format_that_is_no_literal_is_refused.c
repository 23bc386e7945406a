// expect: error 7 format
#include <stdio.h>

int main(int argc, char **argv) {
    char format[] = "%d\n";
    format[1] += argc * 20;
    printf(format, 255);
}
