#include <wick/nn/module.hpp>

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <typeinfo>
#include <unordered_set>

#include "base/text.hpp"
#include "nn/summary.hpp"
#include "tensor/impl.hpp"

namespace wick::nn {
namespace {

std::string with_commas(int64_t number) {
  std::string digits = std::to_string(number);
  for (int64_t at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

void count(const Tensor& parameter, ParameterCounts& counts) {
  (parameter.requires_grad() ? counts.trainable : counts.frozen) += parameter.numel();
}

struct Row {
  std::string name;
  std::string kind;
  ParameterCounts counts = {};
  /// Whether it has a parameter that an earlier row has counted.
  bool tied = false;
};

std::string remark_on(const Row& row) {
  std::string remark = row.tied ? "  tied" : "";
  if (row.counts.frozen > 0) remark += row.counts.trainable > 0 ? "  partly frozen" : "  frozen";
  return remark;
}

std::string table_of(const std::vector<Row>& rows, const ParameterCounts& all) {
  std::size_t names = 4;
  std::size_t kinds = 4;
  for (const Row& row : rows) {
    names = std::max(names, row.name.size());
    kinds = std::max(kinds, row.kind.size());
  }
  const std::size_t counts = std::max<std::size_t>(10, with_commas(all.total()).size());
  const auto line = [&](const std::string& name, const std::string& kind,
                        const std::string& count) {
    return text("{:<{}}  {:<{}}  {:>{}}", name, names, kind, kinds, count, counts);
  };
  std::string table = line("name", "kind", "parameters") + '\n';
  for (const Row& row : rows)
    table += line(row.name, row.kind, with_commas(row.counts.total())) + remark_on(row) + '\n';
  return table + text("{} parameters: {} trainable, {} frozen\n", with_commas(all.total()),
                      with_commas(all.trainable), with_commas(all.frozen));
}

}  // namespace

std::string kind_of(const Module& module) {
  const char* mangled = typeid(module).name();
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  std::string name = demangled ? demangled.get() : mangled;
  name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

ParameterCounts Module::count_parameters() const {
  ParameterCounts counts;
  for (const Tensor& parameter : parameters()) count(parameter, counts);
  return counts;
}

std::string Module::summary() const {
  const std::vector<Members::Member> members = tree();
  std::vector<Row> rows;
  std::unordered_set<const TensorImpl*> seen;
  // A leaf module gets one row. In other modules, each direct parameter gets its own row.
  bool in_leaf = false;
  for (auto member = members.begin(); member != members.end(); ++member) {
    if (member->module != nullptr) {
      const auto next = std::find_if(member + 1, members.end(), [](const Members::Member& later) {
        return later.module != nullptr;
      });
      in_leaf =
          !member->name.empty() && (next == members.end() || !next->name.starts_with(member->name));
      if (in_leaf)
        rows.push_back({member->name.substr(0, member->name.size() - 1), kind_of(*member->module)});
    } else if (!member->is_buffer) {
      if (!in_leaf) rows.push_back({member->name, to_string(member->tensor.shape())});
      if (seen.insert(&impl(member->tensor)).second) {
        count(member->tensor, rows.back().counts);
      } else {
        rows.back().tied = true;
      }
    }
  }
  return table_of(rows, count_parameters());
}

}  // namespace wick::nn
