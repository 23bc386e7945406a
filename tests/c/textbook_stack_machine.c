// An interpreter, with a program that prints factorials.
#include <stdio.h>

typedef enum { PUSH, LOAD, STORE, ADD, MULTIPLY, LESS, JUMP_IF, PRINT, HALT } opcode;
typedef struct { opcode op; int operand; } instruction;
typedef struct { long stack[8], *top, variables[2]; } machine;

static const instruction code[] = {
    {PUSH, 1}, {STORE, 1},
    {LOAD, 0}, {PUSH, 1}, {ADD}, {STORE, 0},
    {LOAD, 0}, {LOAD, 1}, {MULTIPLY}, {STORE, 1}, {LOAD, 1}, {PRINT},
    {LOAD, 0}, {PUSH, 6}, {LESS}, {JUMP_IF, 2}, {HALT},
};

static void push(machine *m, long value) { *m->top++ = value; }
static long pop(machine *m) { return *--m->top; }

int main(void) {
    machine m = {0};
    m.top = m.stack;
    const instruction *next = code;
    for (int steps = 0;; steps++) {
        instruction now = *next++;
        switch (now.op) {
        case PUSH: push(&m, now.operand); break;
        case LOAD: push(&m, m.variables[now.operand]); break;
        case STORE: m.variables[now.operand] = pop(&m); break;
        case ADD: push(&m, pop(&m) + pop(&m)); break;
        case MULTIPLY: push(&m, pop(&m) * pop(&m)); break;
        case LESS: {
            long right = pop(&m);
            m.top[-1] = m.top[-1] < right;
            break;
        }
        case JUMP_IF:
            if (pop(&m)) next = code + now.operand;
            continue;
        case PRINT: printf("%ld\n", pop(&m)); break;
        case HALT: return steps;
        }
    }
}
