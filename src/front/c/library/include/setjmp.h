#pragma once
typedef struct { long __state[25]; } jmp_buf[1], sigjmp_buf[1];
int setjmp(jmp_buf), sigsetjmp(sigjmp_buf, int);
void longjmp(jmp_buf, int), siglongjmp(sigjmp_buf, int);
