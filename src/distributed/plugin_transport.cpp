#include "distributed/plugin_transport.hpp"

#include "kernel/plugin_errors.hpp"

namespace wick::distributed {
namespace {

using kernel::call_across;

template <class Interface>
class PluginTransport : public Interface {
 public:
  /// Calls `open` itself, so that a failure to allocate this object leaks no handle.
  PluginTransport(const wick_plugin_collectives& collectives, auto open, auto... arguments)
      : collectives_(collectives), self_(call_across(open, arguments...)) {}
  ~PluginTransport() override { collectives_.free_transport(self_); }

  void all_reduce(void* data, int64_t count, DType dtype, kernel::Combination how) override {
    call_across(collectives_.all_reduce, self_, data, count, static_cast<int>(dtype),
                static_cast<int>(how));
  }
  void reduce_scatter(void* to, const void* from, int64_t count, DType dtype,
                      kernel::Combination how) override {
    call_across(collectives_.reduce_scatter, self_, to, from, count, static_cast<int>(dtype),
                static_cast<int>(how));
  }
  void broadcast(void* data, int64_t bytes, int root) override {
    call_across(collectives_.broadcast, self_, data, bytes, root);
  }
  void all_gather(void* to, const void* from, int64_t bytes) override {
    call_across(collectives_.all_gather, self_, to, from, bytes);
  }

 protected:
  [[nodiscard]] void* self() const { return self_; }

 private:
  const wick_plugin_collectives& collectives_;
  void* self_;
};

class PluginNetwork final : public PluginTransport<kernel::Network> {
 public:
  explicit PluginNetwork(const wick_plugin_network& table)
      : PluginTransport(table.collectives, table.join), table_(table) {}

  [[nodiscard]] Place place() const override {
    const auto [rank, size, local_rank, host] = table_.place(self());
    return {rank, size, local_rank, host};
  }
  bool exchange(const kernel::Notice& own, std::span<kernel::Notice> all, double seconds) override {
    return call_across(table_.exchange, self(), &own, all.data(), seconds);
  }
  void leave() override { call_across(table_.leave, self()); }

 private:
  const wick_plugin_network& table_;
};

void share_with_team(const void* team, void* data, int64_t bytes, wick_plugin_error* error) {
  const std::span span(static_cast<std::byte*>(data), bytes);
  kernel::reporting_to(error, [&] { static_cast<const kernel::GpuTeam*>(team)->share(span); });
}

}  // namespace

std::unique_ptr<kernel::Network> join_network(const wick_plugin_network& table) {
  return std::make_unique<PluginNetwork>(table);
}

std::string why_unavailable(const wick_plugin_gpu_transport& table) {
  try {
    call_across(table.check);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::unique_ptr<kernel::Transport> join_gpu_team(const wick_plugin_gpu_transport& table,
                                                 const kernel::GpuTeam& team) {
  const wick_plugin_team given{
      team.rank, team.size, {team.device, team.stream}, share_with_team, &team};
  return std::make_unique<PluginTransport<kernel::Transport>>(table.collectives, table.open,
                                                              &given);
}

}  // namespace wick::distributed
