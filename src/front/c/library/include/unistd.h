#pragma once
#include <sys/types.h>
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
#define _SC_CLK_TCK 2
#define _SC_PAGESIZE 30
#define _SC_NPROCESSORS_ONLN 84
extern char *optarg;
extern int optind, opterr, optopt;
int getopt(int, char *const[], const char *);
ssize_t read(int, void *, size_t), write(int, const void *, size_t);
off_t lseek(int, off_t, int);
int close(int), access(const char *, int), unlink(const char *), isatty(int), usleep(unsigned);
int getpagesize(void), gethostname(char *, size_t);
unsigned sleep(unsigned), alarm(unsigned);
pid_t getpid(void), fork(void);
long sysconf(int);
void _exit(int);
