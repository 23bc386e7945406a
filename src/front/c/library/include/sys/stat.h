#pragma once
#include <sys/types.h>
struct stat {
    dev_t st_dev; ino_t st_ino; nlink_t st_nlink; mode_t st_mode; uid_t st_uid; gid_t st_gid;
    dev_t st_rdev; off_t st_size; long st_blksize, st_blocks;
    time_t st_atime, __atime_ns, st_mtime, __mtime_ns, st_ctime, __ctime_ns, __reserved[3];
};
#define S_IRWXU 0700
#define S_IRUSR 0400
#define S_IWUSR 0200
#define S_IXUSR 0100
#define S_IRGRP 040
#define S_IWGRP 020
#define S_IROTH 04
#define S_IWOTH 02
#define S_ISDIR(mode) (((mode) & 0170000) == 0040000)
#define S_ISREG(mode) (((mode) & 0170000) == 0100000)
int stat(const char *, struct stat *), fstat(int, struct stat *), mkdir(const char *, mode_t);
