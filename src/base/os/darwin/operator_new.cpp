// Hidden versions of `new` and `delete`. libc++'s are exported as weak symbols, which dyld would
// replace with the system's. Those throw the system's std::bad_alloc, which is not this runtime's.
#include <algorithm>
#include <cstdlib>
#include <new>

using std::align_val_t;
using std::nothrow_t;
using std::size_t;

namespace {

void* or_throw(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

void* operator new(size_t bytes, const nothrow_t&) noexcept {
  return std::malloc(std::max<size_t>(bytes, 1));
}

void* operator new(size_t bytes, align_val_t alignment, const nothrow_t&) noexcept {
  void* block = nullptr;
  const size_t boundary = std::max(static_cast<size_t>(alignment), sizeof(void*));
  return posix_memalign(&block, boundary, std::max<size_t>(bytes, 1)) == 0 ? block : nullptr;
}

void* operator new(size_t bytes) { return or_throw(operator new(bytes, std::nothrow)); }
void* operator new(size_t bytes, align_val_t alignment) {
  return or_throw(operator new(bytes, alignment, std::nothrow));
}

void* operator new[](size_t bytes) { return operator new(bytes); }
void* operator new[](size_t bytes, align_val_t alignment) { return operator new(bytes, alignment); }
void* operator new[](size_t bytes, const nothrow_t& tag) noexcept {
  return operator new(bytes, tag);
}
void* operator new[](size_t bytes, align_val_t alignment, const nothrow_t& tag) noexcept {
  return operator new(bytes, alignment, tag);
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }
void operator delete(void* block, align_val_t) noexcept { std::free(block); }
void operator delete(void* block, size_t, align_val_t) noexcept { std::free(block); }
void operator delete(void* block, const nothrow_t&) noexcept { std::free(block); }
void operator delete(void* block, align_val_t, const nothrow_t&) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete[](void* block, size_t) noexcept { std::free(block); }
void operator delete[](void* block, align_val_t) noexcept { std::free(block); }
void operator delete[](void* block, size_t, align_val_t) noexcept { std::free(block); }
void operator delete[](void* block, const nothrow_t&) noexcept { std::free(block); }
void operator delete[](void* block, align_val_t, const nothrow_t&) noexcept { std::free(block); }
