/* A stand-in for Windows' bcryptprimitives.dll, from which Go's runtime takes its random bytes. */
#include <stddef.h>

/* RtlGenRandom, by the name under which advapi32.dll exports it. */
__declspec(dllimport) unsigned char SystemFunction036(void* bytes, unsigned long size);

__declspec(dllexport) int ProcessPrng(unsigned char* bytes, size_t size) {
  return SystemFunction036(bytes, (unsigned long)size);
}
