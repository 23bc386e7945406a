// expect: error 4 reduced through a pointer
int main(void) {
    int all[4] = {1, 2, 3, 4}, *bins = all;
#pragma omp parallel reduction(+ : bins[0:4])
    bins[1] = 0;
    return all[1];
}
