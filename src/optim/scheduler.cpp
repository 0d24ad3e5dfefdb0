// `LRScheduler`, which applies a rule to an optimizer, and the schedulers that combine others.
#include "optim/scheduler.hpp"

#include <algorithm>

namespace wick::optim {
namespace {

double base_lr_of(const ParamGroup& group) { return group.initial_lr.value_or(*group.options.lr); }

Rule sequence_of(std::vector<Rule> rules, std::vector<int64_t> milestones) {
  const Op op("SequentialLR");
  if (milestones.size() + 1 != rules.size()) {
    fail(ErrorKind::Value, "{} schedules need {} milestones, not {}", rules.size(),
         rules.size() - 1, milestones.size());
  }
  milestones.insert(milestones.begin(), 0);
  if (!std::ranges::is_sorted(milestones))
    fail(ErrorKind::Value, "the milestones must be in order, from 0 up");
  return [rules = std::move(rules), starts = std::move(milestones)](Query query) {
    const auto current = std::ranges::upper_bound(starts, query.step) - 1;
    query.step -= *current;
    if (query.step == 0) query.lr = query.base_lr;
    return rules[current - starts.begin()](query);
  };
}

Rule chain_of(std::vector<Rule> rules) {
  return [rules = std::move(rules)](Query query) {
    std::optional<double> momentum;
    for (const Rule& rule : rules) {
      const Rates rates = rule(query);
      query.lr = rates.lr;
      if (rates.momentum) momentum = rates.momentum;
    }
    return Rates{query.lr, momentum};
  };
}

}  // namespace

std::shared_ptr<Groups> live(const std::weak_ptr<Groups>& groups) {
  std::shared_ptr<Groups> found = groups.lock();
  if (!found) fail(ErrorKind::Value, "the schedule's optimizer has been destroyed or replaced");
  return found;
}

void check_at_least(const char* name, int64_t value, int64_t least) {
  if (value < least) fail(ErrorKind::Value, "{} must be {} or more, not {}", name, least, value);
}

void check_group_count(const char* name, std::size_t count, const Optimizer& optimizer) {
  const std::size_t groups = optimizer.param_groups().size();
  if (count != 1 && count != groups)
    fail(ErrorKind::Value, "{} has {} values for {} groups", name, count, groups);
}

void check_per_group(const char* name, const Floats& given, const Optimizer& optimizer) {
  check_group_count(name, given.size(), optimizer);
  for (const double value : given) check_range(name, value);
}

void write_rates(const Groups& groups, const std::string& prefix, StateDict& state) {
  std::vector<double> rates;
  std::vector<double> momenta;
  for (const ParamGroup& group : groups) {
    rates.push_back(*group.options.lr);
    momenta.push_back(momentum_of(group.options).value_or(0));
  }
  state.set(prefix + "last_lr", state_numbers(rates));
  state.set(prefix + "last_momentum", state_numbers(momenta));
}

std::vector<RateChange> read_rates(const Groups& groups, const std::string& prefix,
                                   StateReader& reader) {
  const std::vector<double> rates = reader.numbers(prefix + "last_lr", groups.size());
  const std::vector<double> momenta = reader.numbers(prefix + "last_momentum", groups.size());
  std::vector<RateChange> changes;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    changes.push_back({i, rates[i]});
    if (momentum_of(groups[i].options)) changes[i].momentum = momenta[i];
  }
  return changes;
}

LRScheduler::LRScheduler(Optimizer& optimizer, std::string name, Rule rule)
    : LRScheduler(optimizer, std::move(name), std::move(rule), Start::FromRate) {}

LRScheduler::LRScheduler(Optimizer& optimizer, std::string name, Rule rule, Start start)
    : groups_(OptimizerAccess::shared_groups(optimizer)),
      name_(std::move(name)),
      rule_(std::move(rule)) {
  if (!rule_) fail(ErrorKind::Value, "{}: the rule is empty", name_);
  if (start != Start::Taken) apply(0, start);
}

void LRScheduler::apply(int64_t step, Start start) {
  const std::shared_ptr<Groups> held = live(groups_);
  Groups& groups = *held;
  std::vector<RateChange> changes;
  std::vector<double> bases;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Rates rates = rule_({step, i, base_lr_of(groups[i]), *groups[i].options.lr});
    changes.push_back({i, rates.lr, rates.momentum});
    bases.push_back(start == Start::OwnRate ? groups[i].initial_lr.value_or(rates.lr)
                                            : base_lr_of(groups[i]));
  }
  // No graph node is made here, so the name need not be a literal.
  const Op op(name_.c_str());
  change_rates(groups, changes);
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i].initial_lr = bases[i];
  steps_ = step;
}

void LRScheduler::step() { apply(steps_ + 1, Start::FromRate); }

StateDict LRScheduler::state_dict() const {
  const Op op("state_dict");
  const std::shared_ptr<Groups> groups = live(groups_);
  std::vector<double> bases;
  for (const ParamGroup& group : *groups) bases.push_back(base_lr_of(group));
  StateDict state{{name_ + ".last_epoch", state_number(steps_)},
                  {name_ + ".base_lrs", state_numbers(bases)}};
  write_rates(*groups, name_ + '.', state);
  return state;
}

void LRScheduler::load_state_dict(const StateDict& state) {
  const Op op("load_state_dict");
  const std::shared_ptr<Groups> held = live(groups_);
  Groups& groups = *held;
  StateReader reader(state, "the schedule");
  const int64_t steps = reader.count(name_ + ".last_epoch");
  const std::vector<double> bases = reader.numbers(name_ + ".base_lrs", groups.size());
  for (const double base : bases) check_range("a base rate", base);
  const std::vector<RateChange> changes = read_rates(groups, name_ + '.', reader);
  reader.finish();
  change_rates(groups, changes);
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i].initial_lr = bases[i];
  steps_ = steps;
}

std::vector<Rule> LRScheduler::rules_of(const char* name, const Optimizer& optimizer,
                                        const std::vector<LRScheduler>& schedulers) {
  const Op op(name);
  if (schedulers.empty()) fail(ErrorKind::Value, "there must be at least one schedule");
  std::vector<Rule> rules;
  for (const LRScheduler& scheduler : schedulers) {
    if (scheduler.groups_.lock() != OptimizerAccess::shared_groups(optimizer))
      fail(ErrorKind::Value, "schedule {} belongs to another optimizer", rules.size());
    if (scheduler.steps_ != 0)
      fail(ErrorKind::Value, "schedule {} has stepped already", rules.size());
    rules.push_back(scheduler.rule_);
  }
  return rules;
}

SequentialLR::SequentialLR(Optimizer& optimizer, const std::vector<LRScheduler>& schedulers,
                           std::vector<int64_t> milestones)
    : LRScheduler(
          optimizer, "SequentialLR",
          sequence_of(rules_of("SequentialLR", optimizer, schedulers), std::move(milestones))) {}

ChainedScheduler::ChainedScheduler(Optimizer& optimizer, const std::vector<LRScheduler>& schedulers)
    : LRScheduler(optimizer, "ChainedScheduler",
                  chain_of(rules_of("ChainedScheduler", optimizer, schedulers)), Start::Taken) {}

}  // namespace wick::optim
