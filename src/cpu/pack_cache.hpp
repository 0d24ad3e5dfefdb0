// Weights in the layout that the product's tiles read, kept for as long as they stay unchanged.
#pragma once

#include <functional>
#include <memory>

#include "cpu/allocator.hpp"
#include "kernel/view.hpp"

namespace wick::cpu {

using Pack = std::shared_ptr<const Buffer<std::byte>>;

/// The kept pack of `weight`, or null if the caller should pack it for one use. A pack is made,
/// by `fill`, only when the same values come a second time: in training they never do. `layout_tag`
/// tells apart the ways to pack one view.
Pack cached_pack(const kernel::View& weight, const Shape& layout_tag, int64_t bytes,
                 const std::function<void(std::byte*)>& fill);

void forget_packs(const kernel::WriteLog& log);

/// Drops the least recently used packs until at most `bytes` are left.
void trim_packs(int64_t bytes);

int64_t packed_bytes();

}  // namespace wick::cpu
