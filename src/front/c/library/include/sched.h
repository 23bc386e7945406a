#pragma once
#include <sys/types.h>
struct sched_param { int sched_priority; };
typedef struct { unsigned long __bits[16]; } cpu_set_t;
#define SCHED_OTHER 0
#define SCHED_FIFO 1
#define SCHED_RR 2
int sched_yield(void), sched_get_priority_max(int), sched_get_priority_min(int);
int sched_setscheduler(pid_t, int, const struct sched_param *), sched_getcpu(void);
int sched_setaffinity(pid_t, size_t, const cpu_set_t *);
