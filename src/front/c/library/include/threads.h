#pragma once
#include <time.h>
#define thread_local _Thread_local
typedef unsigned long thrd_t;
typedef int (*thrd_start_t)(void *);
typedef struct { long __state[5]; } mtx_t;
typedef struct { long __state[6]; } cnd_t;
enum { thrd_success, thrd_busy, thrd_error, thrd_nomem, thrd_timedout };
enum { mtx_plain, mtx_recursive, mtx_timed };
int thrd_create(thrd_t *, thrd_start_t, void *), thrd_join(thrd_t, int *);
int mtx_init(mtx_t *, int), mtx_lock(mtx_t *), mtx_unlock(mtx_t *);
int cnd_init(cnd_t *), cnd_wait(cnd_t *, mtx_t *), cnd_signal(cnd_t *), cnd_broadcast(cnd_t *);
void mtx_destroy(mtx_t *), cnd_destroy(cnd_t *);
