// expect: error 5 measure
double measure(int channel);

int main(void) {
    return measure(1) > 0;
}
