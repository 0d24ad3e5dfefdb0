// What the Go package needs beyond the C ABI. tools/opgen reads this file as it reads the C
// headers, so it keeps to their style. None of it is exported.
#pragma once

#include <wick/wick.h>

// NOLINTBEGIN(modernize-use-using, modernize-avoid-c-arrays, readability-identifier-naming)

/// The deadline and the thread cap of one block. Go changes both while calls read them.
typedef struct wick_limit {
  uint64_t cancelled;
  uint64_t threads;
} wick_limit;

/// The settings of a goroutine's blocks. Go keeps them, and passes them with each call.
typedef struct wick_block {
  /// From wick_go_begin_scope. Null leaves new tensors to the thread's scope, which a callback has.
  void* scope;
  /// If this is false, the thread is set as the other members say already.
  wick_bool changes_thread;
  wick_bool grad_enabled;
  wick_bool skip_init;
  /// The dtype for each type of device, or 0 where autocast is off.
  wick_dtype autocast[3];
  const wick_limit* const* limits;
  int64_t limit_count;
  wick_profile profile;
  /// The handles of streams, the outermost first.
  wick_ints streams;
} wick_block;

/// One call of a Go callback.
typedef struct wick_upcall {
  uint64_t callback;
  wick_frame* frame;
  /// The modes that the engine runs it in.
  wick_block block;
  wick_error* error;
} wick_upcall;

// NOLINTEND(modernize-use-using, modernize-avoid-c-arrays, readability-identifier-naming)

/// Does nothing, so it fails only if the block's settings cannot be applied.
wick_error* wick_go_check_block();
wick_error* wick_go_begin_scope(void** scope);
void wick_go_end_scope(void* scope);
/// Ignores a handle that has been freed.
void wick_go_free(wick_handle handle);

/// `tensors` is set if the op has several results, and otherwise `integer`.
wick_error* wick_go_call_op(int64_t number, wick_values arguments, int64_t* kind, int64_t* integer,
                            wick_tensors* tensors);
/// For an op that takes one or two tensors, and returns one.
wick_error* wick_go_call_on_tensors(int64_t number, wick_tensor first, wick_tensor second,
                                    wick_tensor* result);

/// Makes a callback that passes `function` a wick_upcall. It is valid until it is released.
wick_error* wick_go_new_callback(void* function, uint64_t id, const wick_callback** callback);
/// Returns the id of one callback that the library has released since, or 0.
uint64_t wick_go_next_released();

/// Returns a number below that of any autograd node that is made later.
uint64_t wick_go_next_node();
/// Marks the nodes from `first_node` on, behind `outputs`, as the only ones that call `callbacks`.
wick_error* wick_go_anchor(wick_tensors outputs, uint64_t first_node, wick_ints callbacks);
/// Finds the callbacks in the autograd graph that only handles outside scopes keep alive. The lists
/// hold pairs: a vertex and one that it refers to, a vertex and a handle to it, and a vertex and a
/// callback that it holds. Calls that use those handles wait until wick_go_end_trial.
wick_error* wick_go_begin_trial(void** trial, wick_ints* edges, wick_ints* handles,
                                wick_ints* callbacks);
void wick_go_end_trial(void* trial);

int64_t wick_go_resident_bytes();
void wick_go_trim_heap();
