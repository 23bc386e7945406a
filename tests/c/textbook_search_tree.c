// A binary search tree on the heap, changed through a pointer to a link.
#include <stdio.h>
#include <stdlib.h>

typedef struct node {
    int key;
    struct node *left, *right;
} node;

static void insert(node **link, int key) {
    while (*link) link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    *link = calloc(1, sizeof(node));
    (*link)->key = key;
}

static int height(const node *tree) {
    if (tree == NULL) return 0;
    int left = height(tree->left), right = height(tree->right);
    return 1 + (left > right ? left : right);
}

static void print_and_free(node *tree) {
    if (!tree) return;
    print_and_free(tree->left);
    printf("%d ", tree->key);
    print_and_free(tree->right);
    free(tree);
}

int main(void) {
    node *root = NULL;
    for (int i = 1; i <= 12; i++) insert(&root, i * 37 % 23);
    printf("height %d\n", height(root));
    print_and_free(root);
    putchar('\n');
}
