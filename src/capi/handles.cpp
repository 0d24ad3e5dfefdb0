#include "capi/handles.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "base/for_models.hpp"
#include "base/os/process.hpp"
#include "base/spin_lock.hpp"

namespace wick::capi {
namespace {

std::string with_article(std::string_view noun) {
  return text("{} {}", noun.find_first_of("aeiou") == 0 ? "an" : "a", noun);
}

// A handle's bits, from the highest: a flag for being made in a scope, 31 bits of generation, the
// shard, and the slot in that shard. Each thread uses one shard, so threads seldom contend for a
// lock.
constexpr int kSlotBits = 27;
constexpr int kShards = 32;
constexpr std::uint32_t kLastGeneration = 0x7fffffff;

constexpr HandleKind kTensorKind{"tensor"};
constexpr HandleKind kFrozenKind{"frozen"};

struct Slot {
  /// What the handle holds. It is destroyed outside the lock, because that can run callbacks.
  struct Content {
    Tensor tensor;
    std::shared_ptr<void> object;
  };

  Content content;
  /// Null while the slot is free.
  const HandleKind* kind = nullptr;
  ScopeId scope = 0;
  std::uint32_t generation = 1;
  std::uint32_t next_free = 0;
};

struct alignas(64) Shard {
  SpinLock mutex;
  std::vector<Slot> slots;
  /// The head of the free list, as the slot's index plus 1, or 0 if the list is empty.
  std::uint32_t first_free = 0;
  int64_t live = 0;

  Slot* find(wick_handle handle) {
    const std::size_t number = handle & ((1U << kSlotBits) - 1);
    Slot* slot = number < slots.size() ? &slots[number] : nullptr;
    return slot != nullptr && slot->kind != nullptr &&
                   slot->generation == (handle >> 32U & kLastGeneration)
               ? slot
               : nullptr;
  }

  [[noreturn, gnu::cold]] void refuse(wick_handle handle, const Slot* slot,
                                      const HandleKind* kind) const {
    const char* wanted = kind != nullptr ? kind->name : "handle";
    if (slot != nullptr)
      fail(ErrorKind::Value, "expected {} handle, but this is {} handle", with_article(wanted),
           with_article(slot->kind->name));
    if (handle == 0) fail(ErrorKind::Value, "{} is missing", with_article(wanted));
    const std::size_t number = handle & ((1U << kSlotBits) - 1);
    const std::uint64_t generation = handle >> 32U & kLastGeneration;
    if (number < slots.size() && generation > 0 && generation < slots[number].generation) {
      fail(ErrorKind::Freed, "the {} has been freed{}", wanted,
           WICK_MADE_IN_SCOPE(handle) ? ", perhaps by the end of its scope" : "");
    }
    fail(ErrorKind::Value, "{:#x} is not a handle", handle);
  }

  Slot::Content vacate(Slot& slot) {
    slot.kind = nullptr;
    --live;
    // A slot whose generation counter has run out is retired, so no handle value is ever reused.
    if (++slot.generation <= kLastGeneration)
      slot.next_free = std::exchange(first_free, &slot - slots.data() + 1);
    return std::move(slot.content);
  }
};

// Never destroyed, because a Go cleanup may free a handle while the process exits.
union HandleTable {
  constexpr HandleTable() : shards() {}
  ~HandleTable() {}  // NOLINT(modernize-use-equals-default): that would destroy the shards
  std::array<Shard, kShards> shards;
};

constinit HandleTable table;

[[maybe_unused]] const bool kForkSafe = [] {
  constexpr auto kLock = [] {
    for (Shard& shard : table.shards) shard.mutex.lock();
  };
  constexpr auto kUnlock = [] {
    for (Shard& shard : table.shards) shard.mutex.unlock();
  };
  os::on_fork(kLock, kUnlock, kUnlock);
  return true;
}();

template <class Action>
[[gnu::always_inline]] inline auto with_shard_of(wick_handle handle, const Action& action) {
  Shard& shard = table.shards[(handle >> kSlotBits) % kShards];
  const std::scoped_lock lock(shard.mutex);
  return action(shard);
}

// A freeze lasts for one garbage collection. Go holds new calls back, so only a few wait here.
[[gnu::cold]] void wait_for_thaw() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

/// Calls `action` on the handle's slot, or throws. A null `kind` accepts a handle of any kind.
template <class Action>
[[gnu::always_inline]] inline auto with_slot_of(wick_handle handle, const HandleKind* kind,
                                                const Action& action) {
  Shard& shard = table.shards[(handle >> kSlotBits) % kShards];
  for (;; wait_for_thaw()) {
    const std::scoped_lock lock(shard.mutex);
    Slot* slot = shard.find(handle);
    if (slot == nullptr) shard.refuse(handle, slot, kind);
    if (slot->kind == kind) [[likely]]
      return action(*slot);
    if (slot->kind == &kFrozenKind) continue;
    // The models library has its own copy of each `HandleKind`, so the names decide.
    if (kind == nullptr || std::strcmp(slot->kind->name, kind->name) == 0) return action(*slot);
    shard.refuse(handle, slot, kind);
  }
}

wick_handle handle_at(wick_handle shard, wick_handle number, const Slot& slot) {
  return (slot.scope != 0 ? wick_handle{1} << 63U : 0) | wick_handle{slot.generation} << 32U |
         shard << kSlotBits | number;
}

template <class Fill>
wick_handle insert(const HandleKind& kind, ScopeId scope, wick_handle number_of_shard,
                   const Fill& fill) {
  const wick_handle home = number_of_shard << kSlotBits;
  return with_shard_of(home, [&](Shard& shard) {
    if (shard.first_free == 0) {
      if (shard.slots.size() == 1U << kSlotBits)
        fail(ErrorKind::Memory, "out of handles: {} are in use", shard.live);
      shard.slots.emplace_back();
      shard.first_free = shard.slots.size();
    }
    const std::uint32_t number = shard.first_free - 1;
    Slot& slot = shard.slots[number];
    shard.first_free = std::exchange(slot.next_free, 0);
    fill(slot.content);
    slot.kind = &kind;
    slot.scope = scope;
    ++shard.live;
    return handle_at(number_of_shard, number, slot);
  });
}

}  // namespace

int home_shard() {
  static constinit std::atomic<unsigned> threads = 0;
  static constinit thread_local int home = -1;
  if (home < 0) home = static_cast<int>(threads++ % kShards);
  return home;
}

[[gnu::flatten]] wick_handle insert_tensor(Tensor&& tensor, ScopeId scope, int shard) {
  return insert(kTensorKind, scope, shard,
                [&](Slot::Content& content) { content.tensor = std::move(tensor); });
}

WICK_FOR_MODELS wick_handle insert_object(std::shared_ptr<void> object, const HandleKind& kind) {
  return insert(kind, 0, home_shard(),
                [&](Slot::Content& content) { content.object = std::move(object); });
}

[[gnu::flatten]] WICK_FOR_MODELS Tensor tensor_at(wick_tensor handle) {
  Tensor tensor =
      with_slot_of(handle, &kTensorKind, [](Slot& slot) { return slot.content.tensor; });
  begin_use(tensor);
  return tensor;
}

WICK_FOR_MODELS std::shared_ptr<void> find_object(wick_handle handle, const HandleKind& kind) {
  return with_slot_of(handle, &kind, [](Slot& slot) { return slot.content.object; });
}

const char* kind_name_of(wick_handle handle) {
  return with_slot_of(handle, nullptr, [](Slot& slot) { return slot.kind->name; });
}

void erase(wick_handle handle) {
  with_shard_of(handle, [&](Shard& shard) {
    Slot* slot = shard.find(handle);
    if (slot == nullptr) shard.refuse(handle, slot, nullptr);
    return shard.vacate(*slot);
  });
}

void erase_if_live(wick_handle handle) noexcept {
  with_shard_of(handle, [&](Shard& shard) {
    Slot* slot = shard.find(handle);
    return slot != nullptr ? shard.vacate(*slot) : Slot::Content();
  });
}

[[gnu::flatten]] void erase_from_scope(std::span<const wick_handle> handles,
                                       ScopeId scope) noexcept {
  // A scope's handles are all in one shard, so they are freed in batches, one per lock.
  constexpr std::size_t kRun = 32;
  for (std::size_t first = 0; first < handles.size(); first += kRun) {
    std::array<Tensor, kRun> ended;
    with_shard_of(handles[first], [&](Shard& shard) {
      for (std::size_t i = 0; i < std::min(kRun, handles.size() - first); ++i) {
        Slot* slot = shard.find(handles[first + i]);
        if (slot != nullptr && slot->scope == scope) ended[i] = shard.vacate(*slot).tensor;
      }
    });
  }
}

bool is_in_scope(wick_handle handle, ScopeId scope) noexcept {
  return with_shard_of(handle, [&](Shard& shard) {
    const Slot* slot = shard.find(handle);
    return slot != nullptr && slot->scope == scope;
  });
}

ScopeId move_to_scope(wick_tensor handle, std::optional<ScopeId> from, ScopeId to) {
  return with_slot_of(handle, &kTensorKind, [&](Slot& slot) {
    if (slot.scope == from.value_or(slot.scope)) slot.scope = to;
    return slot.scope;
  });
}

int64_t live_handles() {
  int64_t count = 0;
  for (wick_handle i = 0; i < kShards; ++i)
    count += with_shard_of(i << kSlotBits, [](const Shard& shard) { return shard.live; });
  return count;
}

void FrozenHandle::thaw() noexcept {
  if (handle == 0) return;
  with_shard_of(handle, [&](Shard& shard) {
    if (Slot* slot = shard.find(handle)) {
      slot->content = {std::move(tensor), std::move(object)};
      slot->kind = kind;
    }
  });
  handle = 0;
}

void freeze_handles(bool (*is_wanted)(const HandleKind&), std::deque<FrozenHandle>& frozen) {
  for (wick_handle i = 0; i < kShards; ++i) {
    with_shard_of(i << kSlotBits, [&](Shard& shard) {
      for (Slot& slot : shard.slots) {
        if (slot.kind == nullptr || slot.scope != 0 || !is_wanted(*slot.kind)) continue;
        FrozenHandle& taken = frozen.emplace_back();
        taken.handle = handle_at(i, &slot - shard.slots.data(), slot);
        taken.kind = std::exchange(slot.kind, &kFrozenKind);
        taken.tensor = std::move(slot.content.tensor);
        taken.object = std::move(slot.content.object);
      }
    });
  }
}

WICK_FOR_MODELS std::vector<Tensor> tensors_at(wick_tensors list) {
  std::vector<Tensor> tensors;
  for (const wick_tensor handle : items_of(list)) tensors.push_back(optional_tensor_at(handle));
  return tensors;
}

}  // namespace wick::capi

wick_error* wick_free(wick_handle handle) {
  return handle == 0 ? nullptr : wick::capi::guard("free", [&] { wick::capi::erase(handle); });
}
