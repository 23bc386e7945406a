#pragma once
#include <wchar.h>
int iswalnum(wint_t), iswalpha(wint_t), iswdigit(wint_t), iswlower(wint_t), iswspace(wint_t);
int iswupper(wint_t);
wint_t towlower(wint_t), towupper(wint_t);
