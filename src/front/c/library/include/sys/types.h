#pragma once
#include <stddef.h>
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t, pid_t, clockid_t;
typedef long int64_t, ssize_t, off_t, time_t, clock_t, suseconds_t;
typedef unsigned char u_char, u_int8_t;
typedef unsigned short u_short, ushort, u_int16_t;
typedef unsigned u_int, uint, u_int32_t, mode_t, uid_t, gid_t, useconds_t;
typedef unsigned long u_long, ulong, u_int64_t, dev_t, ino_t, nlink_t;
