#pragma once
#include <sys/types.h>
typedef int sig_atomic_t;
typedef struct { unsigned long __bits[16]; } sigset_t;
struct sigaction { void (*sa_handler)(int); sigset_t sa_mask; int sa_flags;
    void (*sa_restorer)(void); };
#define SIG_DFL ((void (*)(int))0)
#define SIG_IGN ((void (*)(int))1)
#define SIG_ERR ((void (*)(int))-1)
#define SIGHUP 1
#define SIGINT 2
#define SIGQUIT 3
#define SIGILL 4
#define SIGTRAP 5
#define SIGABRT 6
#define SIGBUS 7
#define SIGFPE 8
#define SIGKILL 9
#define SIGUSR1 10
#define SIGSEGV 11
#define SIGUSR2 12
#define SIGPIPE 13
#define SIGALRM 14
#define SIGTERM 15
void (*signal(int, void (*)(int)))(int);
int raise(int), kill(pid_t, int), sigemptyset(sigset_t *), sigaddset(sigset_t *, int);
int sigaction(int, const struct sigaction *, struct sigaction *);
