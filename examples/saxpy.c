// csa run examples/saxpy.c --entry saxpy a=2 x=[1,2,3] y=[10,20,30]

// Adds a multiple of one vector to another. The command leaves out `n`, since `x` gives it.
void saxpy(int n, float a, const float x[restrict n], float y[restrict n]) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}
