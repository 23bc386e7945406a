//! The C library, embedded: its headers, and the functions that are written in C.
//!
//! The headers have the types and the constants of glibc on x86-64. They declare more functions
//! than have a body, so that code which the entry does not reach may call those.

/// What messages call [`SOURCE`].
pub const NAME: &str = "<library.c>";

/// It is parsed with every program, and is not preprocessed.
pub const SOURCE: &str = include_str!("library.c");

pub const PREDEFINED: &str = include_str!("predefined.h");

macro_rules! headers {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("include/", $name)))),*]
    };
}

/// The name and the text of each header.
pub const HEADERS: &[(&str, &str)] = headers![
    "alloca.h",
    "assert.h",
    "complex.h",
    "ctype.h",
    "dirent.h",
    "dlfcn.h",
    "errno.h",
    "fcntl.h",
    "features.h",
    "fenv.h",
    "float.h",
    "getopt.h",
    "inttypes.h",
    "iso646.h",
    "libgen.h",
    "limits.h",
    "locale.h",
    "malloc.h",
    "math.h",
    "memory.h",
    "omp.h",
    "pthread.h",
    "sched.h",
    "semaphore.h",
    "setjmp.h",
    "signal.h",
    "stdalign.h",
    "stdarg.h",
    "stdatomic.h",
    "stdbool.h",
    "stddef.h",
    "stdint-macros.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
    "stdnoreturn.h",
    "string.h",
    "strings.h",
    "sys/mman.h",
    "sys/param.h",
    "sys/resource.h",
    "sys/stat.h",
    "sys/time.h",
    "sys/times.h",
    "sys/types.h",
    "sys/wait.h",
    "tgmath.h",
    "threads.h",
    "time.h",
    "uchar.h",
    "unistd.h",
    "wchar.h",
    "wctype.h",
];
