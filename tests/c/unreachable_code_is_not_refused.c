#include <setjmp.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

union bits { float real; unsigned word; };
struct flags { unsigned ready : 1; };

unsigned bits_of(float x) { return (union bits){x}.word; }
int is_ready(struct flags *flags) { return flags->ready; }
long double precise(long double x) { return x * x; }
void save(void) { fclose(fopen("results.txt", "w")); }

int main(void) {
    puts("none of those is called");
    return 3;
}
