#pragma once
#include <stddef.h>
typedef enum { memory_order_relaxed, memory_order_consume, memory_order_acquire,
    memory_order_release, memory_order_acq_rel, memory_order_seq_cst } memory_order;
typedef _Atomic _Bool atomic_bool, atomic_flag;
typedef _Atomic char atomic_char;
typedef _Atomic int atomic_int;
typedef _Atomic unsigned atomic_uint;
typedef _Atomic long atomic_long;
typedef _Atomic unsigned long atomic_ulong, atomic_size_t;
typedef _Atomic long long atomic_llong;
typedef _Atomic unsigned long long atomic_ullong;
#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0
void atomic_init(), atomic_store(), atomic_thread_fence(memory_order);
long atomic_load(), atomic_exchange(), atomic_fetch_add(), atomic_fetch_sub();
_Bool atomic_compare_exchange_strong(), atomic_compare_exchange_weak();
