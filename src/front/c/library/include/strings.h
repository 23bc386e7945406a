#pragma once
#include <stddef.h>
void bzero(void *, size_t), bcopy(const void *, void *, size_t);
int strcasecmp(const char *, const char *), strncasecmp(const char *, const char *, size_t);
int ffs(int);
