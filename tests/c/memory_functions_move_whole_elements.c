#include <stdio.h>
#include <string.h>

struct pair { short key; double value; };

int main(void) {
    int a[6] = {1, 2, 3, 4, 5, 6}, b[6];
    memset(b, 0xff, sizeof b);
    memcpy(b + 1, a, 3 * sizeof *a);
    memmove(a + 1, a, 5 * sizeof *a);
    memmove(b, b + 2, 4 * sizeof *b);
    for (int i = 0; i < 6; i++) printf("%d %d\n", a[i], b[i]);
    struct pair pairs[2] = {{1, 1.5}, {2, 2.5}}, copy;
    memcpy(&copy, &pairs[1], sizeof copy);
    memset(pairs, 0, sizeof pairs);
    printf("%d %g %g\n", copy.key, copy.value, pairs[1].value);
    char word[8] = "abc";
    memset(word + 3, '!', 2);
    printf("%s %zu %d %d\n", word, strlen(word), strcmp(word, "abd") < 0, !strcmp(word, "abc!!"));
}
