#pragma once
#include <stddef.h>
typedef struct __csa_file { int descriptor; } FILE;
typedef struct { long __position, __state; } fpos_t;
extern FILE *const stdin, *const stdout, *const stderr;
#define EOF (-1)
#define BUFSIZ 8192
#define FILENAME_MAX 4096
#define FOPEN_MAX 16
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2
int printf(const char *, ...), fprintf(FILE *, const char *, ...);
int puts(const char *), fputs(const char *, FILE *), fflush(FILE *);
int putchar(int), fputc(int, FILE *), putc(int, FILE *);
int sprintf(char *, const char *, ...), snprintf(char *, size_t, const char *, ...);
int vprintf(const char *, __builtin_va_list), vfprintf(FILE *, const char *, __builtin_va_list);
int vsprintf(char *, const char *, __builtin_va_list);
int vsnprintf(char *, size_t, const char *, __builtin_va_list);
int scanf(const char *, ...), fscanf(FILE *, const char *, ...);
int sscanf(const char *, const char *, ...);
int getchar(void), fgetc(FILE *), getc(FILE *), ungetc(int, FILE *);
char *fgets(char *, int, FILE *);
FILE *fopen(const char *, const char *), *freopen(const char *, const char *, FILE *);
FILE *fdopen(int, const char *), *tmpfile(void);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
int fclose(FILE *), feof(FILE *), ferror(FILE *), fileno(FILE *), fseek(FILE *, long, int);
long ftell(FILE *);
int remove(const char *), rename(const char *, const char *), setvbuf(FILE *, char *, int, size_t);
void rewind(FILE *), clearerr(FILE *), perror(const char *), setbuf(FILE *, char *);
