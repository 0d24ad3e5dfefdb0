// The cache of prepacked weights. It holds weights in the layout that the GEMM micro-kernel reads,
// for as long as their storage is not written to.
#pragma once

#include <functional>
#include <memory>

#include "cpu/allocator.hpp"
#include "kernel/view.hpp"

namespace wick::cpu {

using Pack = std::shared_ptr<const Buffer<std::byte>>;

/// Returns the cached pack of `weight`, or null if the caller should pack it for this use alone.
/// `fill` builds a pack only when the same values are seen a second time, so weights that change at
/// every training step are never cached. `layout_tag` tells apart the ways to pack one view.
Pack cached_pack(const kernel::View& weight, const Shape& layout_tag, int64_t bytes,
                 const std::function<void(std::byte*)>& fill);

/// Drops the packs of a storage that is being freed.
void forget_packs(const kernel::WriteLog& log);

/// Drops the least recently used packs until at most `bytes` are left.
void trim_packs(int64_t bytes);

int64_t packed_bytes();

}  // namespace wick::cpu
