#include "distributed/launcher.hpp"

#include <array>
#include <charconv>

#include "base/fail.hpp"
#include "base/os/process.hpp"

namespace wick::distributed {
namespace {

struct Variable {
  const char* name;
  std::int64_t value;
};

std::optional<Variable> number_in(const char* name) {
  const std::optional<std::string> given = os::environment(name);
  if (!given) return std::nullopt;
  std::int64_t value = 0;
  const char* last = given->data() + given->size();
  const auto [end, error] = std::from_chars(given->data(), last, value);
  if (error != std::errc() || end != last)
    fail(ErrorKind::Value, R"({} must be a whole number, not "{}")", name, *given);
  return Variable{name, value};
}

/// sbatch runs its script once, whatever SLURM_NTASKS says. Only srun starts tasks, as a step.
bool is_batch_script() {
  return os::environment("ENVIRONMENT") == "BATCH" && !os::environment("SLURM_STEP_ID");
}

/// Slurm's count comes last, because the other launchers may run inside its job.
std::optional<Variable> task_count() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"}) {
    if (const auto count = number_in(name)) return count;
  }
  // torchrun's WORLD_SIZE is too generic a name to trust unless RANK is set too.
  if (os::environment("RANK")) {
    if (const auto count = number_in("WORLD_SIZE")) return count;
  }
  return is_batch_script() ? std::nullopt : number_in("SLURM_NTASKS");
}

}  // namespace

Launch find_launch() {
  const std::optional<Variable> count = task_count();
  std::optional<Variable> rank = number_in("PMIX_RANK");
  if (!rank) rank = number_in("PMI_RANK");

  Launch launch;
  if (count && count->value > 1) {
    launch.several = text("{}={}", count->name, count->value);
  } else if (rank && rank->value > 0) {
    launch.several = text("{}={}", rank->name, rank->value);
  }
  // A lone rank of mpirun's joins too, and so learns of the cores that its pinning leaves idle.
  launch.offers_mpi =
      os::environment("OMPI_COMM_WORLD_SIZE") || (rank && (launch.several || !count));
  if (!count && !rank) {
    const std::optional<Variable> granted = number_in("SLURM_NTASKS");
    if (granted && granted->value > 1) launch.unused_tasks = granted->value;
  }
  return launch;
}

void fail_isolated_tasks(const Launch& launch, const std::string& cause) {
  const std::string& sign = launch.several.value();
  fail(ErrorKind::Device,
       "{} says that this is one of several tasks, but {}, so each would work alone. Start them "
       "with mpirun or srun --mpi=pmix. For a process that is meant to work alone, unset {}",
       sign, cause, sign.substr(0, sign.find('=')));
}

}  // namespace wick::distributed
