#pragma once
#include <stddef.h>
typedef unsigned wint_t;
typedef struct { int __count, __value; } mbstate_t;
#define WEOF 0xffffffffU
size_t wcslen(const wchar_t *);
int wcscmp(const wchar_t *, const wchar_t *), wprintf(const wchar_t *, ...);
wchar_t *wcscpy(wchar_t *, const wchar_t *);
