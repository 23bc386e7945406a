// expect: result 121
int main(void) {
    int shared = 1, result = 0;
#pragma omp parallel
#pragma omp single
    {
        int copied = 1, named = 1;
#pragma omp task shared(named)
        { copied = 5; named = 2; shared = 100; }
#pragma omp taskwait
        result = copied + 10 * named + shared;
    }
    return result;
}
