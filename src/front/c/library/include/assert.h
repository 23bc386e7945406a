/* This header has no guard, since NDEBUG may have changed. */
#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
void __csa_assert(_Bool holds, const char *literal_message);
#define assert(condition) __csa_assert((condition), #condition)
#endif
#define static_assert _Static_assert
