// Before version 2.33, glibc's shared library lacks these functions, and the linker would copy them
// from an archive under the LGPL. These call the same entry points, and keep that code out.
#include <cstdlib>

#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 33

#include <pthread.h>
#include <sys/stat.h>

namespace {

/// The number by which the ABI knows the layout of `struct stat`.
#ifdef __x86_64__
constexpr int kStatLayout = 1;
#else
constexpr int kStatLayout = 0;
#endif

}  // namespace

extern "C" {

int __xstat(int layout, const char* path, struct stat* status);
int __lxstat(int layout, const char* path, struct stat* status);
int __fxstat(int layout, int descriptor, struct stat* status);
int __register_atfork(void (*before)(), void (*in_parent)(), void (*in_child)(), void* library);

int stat(const char* path, struct stat* status) noexcept {
  return __xstat(kStatLayout, path, status);
}

int lstat(const char* path, struct stat* status) noexcept {
  return __lxstat(kStatLayout, path, status);
}

int fstat(int descriptor, struct stat* status) noexcept {
  return __fxstat(kStatLayout, descriptor, status);
}

int pthread_atfork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept {
  // The library is never unloaded, so its handlers need no owner.
  return __register_atfork(before, in_parent, in_child, nullptr);
}
}

#endif
