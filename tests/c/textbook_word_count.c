// Splits a text into words, and counts them in a hash table with chains.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 5 };

struct entry {
    char *word;
    int count;
    struct entry *next;
};

static struct entry *table[BUCKETS];

static struct entry *look_up(const char *word) {
    unsigned hash = 5381;
    for (const char *c = word; *c; c++) hash = hash * 33 ^ *c;
    struct entry **bucket = &table[hash % BUCKETS], *entry;
    for (entry = *bucket; entry != NULL; entry = entry->next)
        if (strcmp(entry->word, word) == 0) return entry;
    entry = malloc(sizeof *entry);
    *entry = (struct entry){malloc(strlen(word) + 1), 0, *bucket};
    for (char *to = entry->word; (*to++ = *word++) != '\0';) {}
    return *bucket = entry;
}

int main(void) {
    const char *text = "The cat saw the dog, and the dog saw a cat.";
    char word[16];
    int length = 0;
    do {
        char c = *text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text;
        if (c >= 'a' && c <= 'z') {
            word[length++] = c;
        } else if (length > 0) {
            word[length] = '\0';
            look_up(word)->count++;
            length = 0;
        }
    } while (*text++);
    for (int i = 0; i < BUCKETS; i++)
        for (struct entry *e = table[i]; e; e = e->next) printf("%-4s %d\n", e->word, e->count);
}
