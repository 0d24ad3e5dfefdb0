// Prefix scans along one axis, such as cumsum and cummax, by reduce-then-scan. A line is cut into
// chunks, with one thread for each. One launch reduces each chunk to its total, the totals are
// scanned recursively, and a last launch scans each chunk from the total before it. Float32 is
// accumulated in float64, as on the CPU.
#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"
#include "kernel/combining.hpp"

namespace wick::gpu {
namespace {

using kernel::Scanned;

/// The elements that one thread scans sequentially. Each level of the recursion is this much
/// shorter.
constexpr int64_t kChunk = 32;

template <class T>
struct ScanChunks {
  WICK_DEVICE void operator()(int64_t thread) const {
    const int64_t line = thread % inner;
    const int64_t chunk = thread / inner % chunks;
    const int64_t start = thread / inner / chunks * length * inner + line;
    const bool continues = chunk > 0 && !only_totals;
    Scanned<T> state = continues ? totals[thread - inner] : Scanned<T>{};
    for (int64_t step = chunk * chunk_length; step < length && step < (chunk + 1) * chunk_length;
         ++step) {
      const int64_t position = backward ? length - 1 - step : step;
      const int64_t at = start + position * inner;
      const Scanned<T> own = element(at, position);
      state = continues || step > chunk * chunk_length ? kernel::join(kind, state, own) : own;
      if (!only_totals) write(at, state);
    }
    if (only_totals) totals[thread] = state;
  }

  [[nodiscard]] WICK_DEVICE Scanned<T> element(int64_t at, int64_t position) const {
    if (states != nullptr) return states[at];
    return {x.get<T>(at), factors.present() ? factors.get<T>(at) : T(1), position};
  }

  WICK_DEVICE void write(int64_t at, const Scanned<T>& state) const {
    if (states != nullptr) {
      states[at] = state;
      return;
    }
    values.set(at, state.value);
    if (indices != nullptr) indices[at] = state.index;
  }

  kernel::Scan::Kind kind;
  /// Whether the scan runs from the end of each line to its start.
  bool backward;
  Memory values;
  int64_t* indices;
  Memory x;
  Memory factors;
  int64_t length;
  int64_t inner;
  /// In the recursion, these totals are scanned in place, instead of the operands.
  Scanned<T>* states = nullptr;
  Scanned<T>* totals = nullptr;
  int64_t chunk_length = 0;
  int64_t chunks = 0;
  /// Set in the first launch, which only finds each chunk's total and writes no result.
  bool only_totals = false;
};

template <class T>
void scan_lines(Queue& queue, ScanChunks<T> body, int64_t lines) {
  // With this many lines, one thread for each fills the GPU, so lines are not cut.
  constexpr int64_t kManyLines = 1 << 16;
  body.chunk_length = lines >= kManyLines ? body.length : kChunk;
  body.chunks = ceil_div(body.length, body.chunk_length);
  if (body.chunks > 1) {
    body.totals = queue.scratch<Scanned<T>>(lines * body.chunks);
    body.only_totals = true;
    launch(queue, lines * body.chunks, body);
    body.only_totals = false;
    scan_lines<T>(queue,
                  {.kind = body.kind,
                   .backward = false,
                   .values = {},
                   .indices = nullptr,
                   .x = {},
                   .factors = {},
                   .length = body.chunks,
                   .inner = body.inner,
                   .states = body.totals},
                  lines);
  }
  launch(queue, lines * body.chunks, body);
}

}  // namespace

void run(Queue& queue, const kernel::Scan& scan, const Operands& operands) {
  const View& x = operands.in();
  visit_number(is_floating_point(x.dtype) ? DType::Float64 : x.dtype, [&]<class T>(T) {
    if constexpr (!std::same_as<T, float>) {
      scan_lines<T>(queue,
                    {.kind = scan.kind,
                     .backward = scan.backward,
                     .values = operands.out(0),
                     .indices = operands.out(1).as<int64_t>(),
                     .x = x,
                     .factors = operands.in(1),
                     .length = x.sizes[1],
                     .inner = x.sizes[2]},
                    x.sizes[0] * x.sizes[2]);
    }
  });
}

}  // namespace wick::gpu
