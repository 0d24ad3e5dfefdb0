#include <wick/autograd.hpp>

#include <algorithm>

#include "autograd/primitives.hpp"
#include "base/fail.hpp"
#include "base/thread_state.hpp"

namespace wick::autograd {

Tensor Sink::get() {
  const std::scoped_lock lock(mutex_);
  make_mirror();
  return gradient_;
}

Tensor Sink::held() const {
  const std::scoped_lock lock(mutex_);
  return gradient_;
}

std::optional<Rows> Sink::rows() {
  const std::scoped_lock lock(mutex_);
  adopt_written_mirror();
  return rows_;
}

void Sink::rows_changed() {
  const std::scoped_lock lock(mutex_);
  if (rows_) update_mirror(*rows_);
}

bool Sink::clear_rows() {
  const std::scoped_lock lock(mutex_);
  adopt_written_mirror();
  if (!rows_) return false;
  Rows none = without_rows(*rows_);
  update_mirror(zeroed(*rows_));
  rows_ = std::move(none);
  ++changes_;
  damage_ = Damage::None;
  return true;
}

void Sink::set(Tensor gradient) {
  const std::scoped_lock lock(mutex_);
  std::swap(gradient_, gradient);
  rows_.reset();
  ++changes_;
  damage_ = Damage::None;
}

Sink::Receipt Sink::add(Tensor gradient) {
  const std::scoped_lock lock(mutex_);
  if (!open_) return {};
  make_mirror();
  rows_.reset();
  const bool was_empty = !gradient_.defined();
  if (was_empty) {
    gradient_ = take_or_copy(std::move(gradient), strides_);
  } else if (is_grad_enabled()) {
    gradient_ = sum_of(gradient_, gradient);
  } else {
    add_to(gradient_, gradient);
  }
  return count_addition(was_empty);
}

Sink::Receipt Sink::add(std::vector<Rows> parts) {
  const std::scoped_lock lock(mutex_);
  if (!open_) return {};
  adopt_written_mirror();
  if (!rows_ && gradient_.defined()) {
    add_to(gradient_, coalesced(parts));
    return count_addition(false);
  }
  const bool was_empty = !rows_;
  if (rows_) parts.insert(parts.begin(), *rows_);
  Rows total = coalesced(parts);
  update_mirror(total);
  rows_ = std::move(total);
  return count_addition(was_empty);
}

bool Sink::take_back(const Receipt& receipt) {
  if (receipt.change == 0) return true;
  // The gradient's history may own this sink, so it is destroyed after the lock is released.
  Tensor dropped;
  const std::scoped_lock lock(mutex_);
  if (!receipt.was_empty || receipt.change != changes_) return false;
  std::swap(gradient_, dropped);
  rows_.reset();
  return true;
}

void Sink::adopt_written_mirror() {
  if (!rows_ || !gradient_.defined()) return;
  const Storage& storage = *impl(gradient_).storage;
  // A write through a raw pointer leaves the version counter alone, so only the values can tell.
  if (storage.log.writes != mirror_version_ || (storage.shared && !holds(gradient_, *rows_)))
    rows_.reset();
}

void Sink::make_mirror() {
  if (!rows_ || gradient_.defined()) return;
  gradient_ = dense_of(*rows_, strides_);
  mirror_version_ = impl(gradient_).storage->log.writes;
}

void Sink::update_mirror(const Rows& rows) {
  if (!gradient_.defined()) return;
  const TensorImpl& mirror = impl(gradient_);
  if (mirror.use_count() == 1 && mirror.storage->use_count() == 1) {
    gradient_ = Tensor();
    return;
  }
  const Uninterrupted whole;
  copy_rows(gradient_, rows);
  mirror_version_ = mirror.storage->log.writes;
}

Sink::Receipt Sink::count_addition(bool was_empty) {
  if (damage_ == Damage::Missed) damage_ = Damage::None;
  return {++changes_, was_empty};
}

Sink::Damage Sink::damage() const {
  const std::scoped_lock lock(mutex_);
  return damage_;
}

void Sink::mark(Damage damage) {
  const std::scoped_lock lock(mutex_);
  if (open_) damage_ = std::max(damage_, damage);
}

void fail_damaged() {
  fail(ErrorKind::Autograd,
       "a gradient is incomplete, because a backward has failed or been cancelled: call zero_grad, "
       "and run the forward and the backward again");
}

void Sink::set_open(bool open) {
  const std::scoped_lock lock(mutex_);
  open_ = open;
}

}  // namespace wick::autograd
