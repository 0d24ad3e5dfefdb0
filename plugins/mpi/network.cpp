// Collectives on host memory, through MPI.
#include <mpi.h>
#include <wick/error.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <vector>

#include "table/collectives.hpp"

namespace wick::mpi {
namespace {

using kernel::Combination;
using kernel::Notice;

/// The most elements in one MPI call. MPI 3 counts in an int, and a reduction needs scratch memory
/// as large as its data.
constexpr int64_t kLongestRun = 1 << 25;

void check(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  MPI_Error_string(status, cause.data(), &length);
  throw Error(ErrorKind::Io, std::string(call) + " has failed: " + cause.data());
}

struct Element {
  MPI_Datatype type;
  int64_t bytes;
};

Element element_of(DType dtype) {
  switch (dtype) {
    case DType::Int32: return {MPI_INT32_T, 4};
    case DType::Int64: return {MPI_INT64_T, 8};
    case DType::Float32: return {MPI_FLOAT, 4};
    default: return {MPI_DOUBLE, 8};
  }
}

MPI_Op op_of(Combination how) {
  return std::array{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX}.at(static_cast<std::size_t>(how));
}

void for_each_run(int64_t count, const auto& body) {
  for (int64_t first = 0; first < count; first += kLongestRun)
    body(first, static_cast<int>(std::min(kLongestRun, count - first)));
}

class Network final : public kernel::Network {
 public:
  Network() {
    start();
    // A communicator of its own keeps Wick's messages, and its errors, apart from the program's.
    check(MPI_Comm_dup(MPI_COMM_WORLD, &world_), "MPI_Comm_dup");
    check(MPI_Comm_set_errhandler(world_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
    check(MPI_Comm_rank(world_, &place_.rank), "MPI_Comm_rank");
    check(MPI_Comm_size(world_, &place_.size), "MPI_Comm_size");
    MPI_Comm host = MPI_COMM_NULL;
    check(MPI_Comm_split_type(world_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host),
          "MPI_Comm_split_type");
    check(MPI_Comm_rank(host, &place_.local_rank), "MPI_Comm_rank");
    check(MPI_Allreduce(&place_.rank, &place_.host, 1, MPI_INT, MPI_MIN, host), "MPI_Allreduce");
    check(MPI_Comm_free(&host), "MPI_Comm_free");
    gathered_.resize(place_.size);
  }

  [[nodiscard]] Place place() const override { return place_; }

  bool exchange(const Notice& own, std::span<Notice> all, double seconds) override {
    using namespace std::chrono_literals;
    sent_ = own;
    check(MPI_Iallgather(&sent_, sizeof(Notice), MPI_BYTE, gathered_.data(), sizeof(Notice),
                         MPI_BYTE, world_, &request_),
          "MPI_Iallgather");
    const auto start = std::chrono::steady_clock::now();
    for (int done = 0;;) {
      check(MPI_Test(&request_, &done, MPI_STATUS_IGNORE), "MPI_Test");
      if (done != 0) break;
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      if (waited.count() > seconds) return false;
      if (waited < 10ms) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(200us);
      }
    }
    std::ranges::copy(gathered_, all.begin());
    return true;
  }

  void all_reduce(void* data, int64_t count, DType dtype, Combination how) override {
    const Element element = element_of(dtype);
    for_each_run(count, [&](int64_t first, int length) {
      void* run = static_cast<char*>(data) + first * element.bytes;
      check(MPI_Allreduce(MPI_IN_PLACE, run, length, element.type, op_of(how), world_),
            "MPI_Allreduce");
    });
  }

  void reduce_scatter(void* to, const void* from, int64_t count, DType dtype,
                      Combination how) override {
    const Element element = element_of(dtype);
    if (count * place_.size <= kLongestRun) {
      check(MPI_Reduce_scatter_block(from, to, static_cast<int>(count), element.type, op_of(how),
                                     world_),
            "MPI_Reduce_scatter_block");
      return;
    }
    for (int root = 0; root < place_.size; ++root) {
      for_each_run(count, [&](int64_t first, int length) {
        check(MPI_Reduce(static_cast<const char*>(from) + (root * count + first) * element.bytes,
                         static_cast<char*>(to) + first * element.bytes, length, element.type,
                         op_of(how), root, world_),
              "MPI_Reduce");
      });
    }
  }

  void broadcast(void* data, int64_t bytes, int root) override {
    for_each_run(bytes, [&](int64_t first, int length) {
      check(MPI_Bcast(static_cast<char*>(data) + first, length, MPI_BYTE, root, world_),
            "MPI_Bcast");
    });
  }

  void all_gather(void* to, const void* from, int64_t bytes) override {
    if (bytes * place_.size <= kLongestRun) {
      const auto length = static_cast<int>(bytes);
      check(MPI_Allgather(from, length, MPI_BYTE, to, length, MPI_BYTE, world_), "MPI_Allgather");
      return;
    }
    auto* parts = static_cast<char*>(to);
    std::copy_n(static_cast<const char*>(from), bytes, parts + place_.rank * bytes);
    for (int root = 0; root < place_.size; ++root) broadcast(parts + root * bytes, bytes, root);
  }

  void leave() override {
    check(MPI_Comm_free(&world_), "MPI_Comm_free");
    if (has_started_mpi_) check(MPI_Finalize(), "MPI_Finalize");
  }

 private:
  void start() {
    int started = 0;
    int ended = 0;
    int level = 0;
    check(MPI_Initialized(&started), "MPI_Initialized");
    check(MPI_Finalized(&ended), "MPI_Finalized");
    if (ended != 0)
      throw Error(ErrorKind::Value, "MPI has ended, and cannot start again in one process");
    if (started != 0) {
      check(MPI_Query_thread(&level), "MPI_Query_thread");
      if (level == MPI_THREAD_MULTIPLE) return;
      throw Error(ErrorKind::Value,
                  "a program that starts MPI itself must ask for MPI_THREAD_MULTIPLE");
    }
    // MPI should yield while it waits, because this thread shares a core with the backward pass. A
    // value that the user has set is kept.
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level), "MPI_Init_thread");
    has_started_mpi_ = true;
  }

  bool has_started_mpi_ = false;
  MPI_Comm world_ = MPI_COMM_NULL;
  Place place_;
  /// An exchange that has timed out cannot be cancelled, so its request and buffers must outlive
  /// the call.
  MPI_Request request_ = MPI_REQUEST_NULL;
  Notice sent_{};
  std::vector<Notice> gathered_;
};

Network& network_at(void* self) { return static_cast<Network&>(table::transport_at(self)); }

constexpr wick_plugin_network kNetwork{
    .join = [](wick_plugin_error* error) -> void* {
      return kernel::reporting_to(error, []() -> kernel::Transport* { return new Network; });
    },
    .place = [](void* self) -> wick_plugin_place {
      const auto [rank, size, local_rank, host] = network_at(self).place();
      return {rank, size, local_rank, host};
    },
    .exchange =
        [](void* self, const Notice* own, Notice* all, double seconds, wick_plugin_error* error) {
          Network& network = network_at(self);
          const std::span notices(all, network.place().size);
          return kernel::reporting_to(error,
                                      [&] { return network.exchange(*own, notices, seconds); });
        },
    .leave =
        [](void* self, wick_plugin_error* error) {
          kernel::reporting_to(error, [&] { network_at(self).leave(); });
        },
    .collectives = table::kCollectives,
};

}  // namespace
}  // namespace wick::mpi

const wick_plugin* wick_plugin_table() {
  static constexpr wick_plugin kPlugin{.table_version = WICK_PLUGIN_TABLE_VERSION,
                                       .release = WICK_VERSION,
                                       .fingerprint = WICK_PLUGIN_FINGERPRINT,
                                       .accelerator = nullptr,
                                       .gpu_transport = nullptr,
                                       .network = &wick::mpi::kNetwork};
  return &kPlugin;
}
