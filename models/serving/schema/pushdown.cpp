#include "models/serving/schema/pushdown.hpp"

#include <algorithm>
#include <span>

namespace wick::models::schema {
namespace {

using std::int32_t;
using Frames = std::span<const Frame>;

/// The `rule` of the frame at the bottom of each stack.
constexpr int32_t kWholeText = -1;
/// Ambiguous recursion doubles the readings at each level. Any one of them leads to a valid text,
/// so those past this many frames are dropped.
constexpr std::size_t kMaxFrames = 8192;
/// What allocating, sorting and looking up a stack costs, where trying a byte on a frame costs 1.
constexpr std::uint64_t kStepsOfStack = 8;

/// White space between tokens is one space, or a newline and some indentation, so that a weak model
/// cannot pad for ever. `detail` is 0 before any, and counts up to `kNoMoreSpace`.
bool take_space(Frame& frame, unsigned char byte) {
  constexpr std::uint8_t kNoMoreSpace = 41;
  if (frame.detail == 0) {
    if (byte != ' ' && byte != '\n') return false;
    frame.detail = byte == ' ' ? kNoMoreSpace : 1;
    return true;
  }
  if (frame.detail == kNoMoreSpace || (byte != ' ' && byte != '\t')) return false;
  ++frame.detail;
  return true;
}

Frame in_phase(Frame frame, Phase phase) {
  frame.phase = phase;
  frame.detail = 0;
  frame.partial = 0;
  return frame;
}

/// Without a maximum, all counts from `last_distinct` on are one state.
int32_t next_count(int32_t count, Counts bounds, int32_t last_distinct) {
  return bounds.max == kInfinite && count >= last_distinct ? count : count + 1;
}

bool scalar_may_end(const Grammar& grammar, const Frame& frame) {
  if (frame.rule == kWholeText) return false;
  const auto& kind = grammar.rules[frame.rule].kind;
  if (const auto* literal = std::get_if<LiteralRule>(&kind)) return literal->may_end(frame);
  const auto* number = std::get_if<NumberRule>(&kind);
  return number != nullptr && number->may_end(frame);
}

/// What may come next in an object, whose members have `room` levels to nest in.
struct ObjectMoves {
  [[nodiscard]] bool fits(ChoiceId id) const { return grammar.choices[id].depth <= room; }
  [[nodiscard]] int32_t listed() const { return static_cast<int32_t>(rule.properties.size()); }
  [[nodiscard]] int32_t required_from(int32_t index) const {
    return index < listed() ? rule.properties[index].required_from_here : 0;
  }
  [[nodiscard]] bool takes_others() const { return fits(rule.other_key) && fits(rule.other_value); }

  [[nodiscard]] bool may_write(int32_t index) const {
    if (!fits(rule.properties[index].value) ||
        frame.count + 1 + required_from(index + 1) > rule.size.max)
      return false;
    int32_t most = frame.count + (takes_others() ? 2 : 1);
    for (int32_t later = index + 1; later < listed() && most < rule.size.min; ++later) {
      if (fits(rule.properties[later].value)) ++most;
    }
    return most >= rule.size.min;
  }

  /// The first listed property that may come next, and whose key continues with `byte`.
  [[nodiscard]] std::optional<int32_t> next_listed(unsigned char byte) const {
    for (int32_t index = frame.index; index < listed(); ++index) {
      const std::string& key = rule.properties[index].key;
      if (key.size() > frame.partial && static_cast<unsigned char>(key[frame.partial]) == byte &&
          key.compare(0, frame.partial, rule.properties[frame.index].key, 0, frame.partial) == 0 &&
          may_write(index))
        return index;
      if (rule.properties[index].is_required) break;
    }
    return {};
  }

  [[nodiscard]] bool may_write_other() const {
    return required_from(frame.index) == 0 && rule.size.has(frame.count + 1) && takes_others();
  }
  [[nodiscard]] bool may_close() const {
    return required_from(frame.index) == 0 && frame.count >= rule.size.min;
  }

  const Grammar& grammar;
  const ObjectRule& rule;
  const Frame& frame;
  int32_t room;
};

/// Collects the readings after one byte. `below` is always the stack under `frame`.
class ByteStep {
 public:
  ByteStep(const Grammar& grammar, unsigned char byte, std::uint64_t& steps)
      : grammar_(grammar), byte_(byte), steps_(steps) {}

  Readings run(const Readings& readings) && {
    for (const Frames stack : readings) {
      const Frames below = stack.first(stack.size() - 1);
      feed(below, stack.back());
      // Only the byte after a number shows that it has ended.
      if (scalar_may_end(grammar_, stack.back())) feed(below.first(below.size() - 1), below.back());
    }
    std::sort(next_.begin(), next_.end());
    next_.erase(std::unique(next_.begin(), next_.end()), next_.end());
    return std::move(next_);
  }

 private:
  Stack joined(Frames below, const Frame& frame) {
    steps_ += kStepsOfStack + below.size();
    Stack stack;
    stack.reserve(below.size() + 1);
    stack.assign(below.begin(), below.end());
    stack.push_back(frame);
    return stack;
  }

  static int32_t room_above(Frames below) {
    return kMaxNesting - static_cast<int32_t>(below.size());
  }

  void keep(Frames below, const Frame& frame) {
    if (frames_ >= kMaxFrames) return;
    frames_ += below.size() + 1;
    next_.push_back(joined(below, frame));
  }

  void close(Frames below) { keep(below.first(below.size() - 1), below.back()); }

  /// Starts a value with the byte. `frame` is as it will be once that value has ended.
  void enter(Frames below, const Frame& frame, ChoiceId choice) {
    if (frames_ >= kMaxFrames) return;
    const Stack parents = joined(below, frame);
    for (const int32_t rule : grammar_.choices[choice].rules) {
      if (grammar_.rules[rule].depth <= room_above(below)) feed(parents, {rule});
    }
  }

  void feed(Frames below, Frame frame) {
    ++steps_;
    if (frame.rule == kWholeText) {
      if (frame.phase == Phase::Start)
        feed_value(below, frame, in_phase(frame, Phase::Done), Grammar::kRoot);
      return;
    }
    const auto& kind = grammar_.rules[frame.rule].kind;
    if (const auto* string = std::get_if<StringRule>(&kind)) {
      if (!string->advance(frame, byte_)) return;
      frame.phase == Phase::Done ? close(below) : keep(below, frame);
    } else if (const auto* literal = std::get_if<LiteralRule>(&kind)) {
      if (literal->advance(frame, byte_)) keep(below, frame);
    } else if (const auto* number = std::get_if<NumberRule>(&kind)) {
      if (number->advance(frame, byte_)) keep(below, frame);
    } else if (const auto* array = std::get_if<ArrayRule>(&kind)) {
      feed_array(below, frame, *array);
    } else {
      feed_object(below, frame, std::get<ObjectRule>(kind));
    }
  }

  void feed_value(Frames below, Frame frame, const Frame& afterwards, ChoiceId choice) {
    take_space(frame, byte_) ? keep(below, frame) : enter(below, afterwards, choice);
  }

  /// Takes the brackets, commas and white space of an array or an object. Returns true if instead
  /// the byte may start a member.
  bool feed_punctuation(Frames below, Frame frame, std::string_view brackets, bool may_add,
                        bool may_close) {
    const auto letter = static_cast<char>(byte_);
    if (frame.phase == Phase::Start) {
      if (letter == brackets[0]) keep(below, in_phase(frame, Phase::Opened));
      return false;
    }
    const bool is_after_value = frame.phase == Phase::AfterValue;
    if (letter == brackets[1]) {
      if (may_close && frame.phase != Phase::AfterComma) close(below);
    } else if (letter == ',') {
      if (may_add && is_after_value && frame.detail == 0)
        keep(below, in_phase(frame, Phase::AfterComma));
    } else if (take_space(frame, byte_)) {
      if (may_close || !is_after_value) keep(below, frame);
    } else {
      return may_add && !is_after_value;
    }
    return false;
  }

  void feed_array(Frames below, const Frame& frame, const ArrayRule& rule) {
    const ChoiceId item = rule.item(frame.count);
    const bool may_add =
        frame.count < rule.length.max && grammar_.choices[item].depth <= room_above(below);
    if (!feed_punctuation(below, frame, "[]", may_add, frame.count >= rule.length.min)) return;
    Frame afterwards = in_phase(frame, Phase::AfterValue);
    const auto prefix = static_cast<int32_t>(rule.items.size() - 1);
    afterwards.count = next_count(frame.count, rule.length, std::max(rule.length.min, prefix));
    enter(below, afterwards, item);
  }

  void feed_object(Frames below, const Frame& frame, const ObjectRule& rule) {
    const ObjectMoves moves{grammar_, rule, frame, room_above(below)};
    if (frame.phase == Phase::AfterKey) {
      if (byte_ == ':') keep(below, in_phase(frame, Phase::BeforeValue));
      return;
    }
    if (frame.phase == Phase::BeforeValue) {
      const bool is_listed = frame.index < moves.listed();
      Frame afterwards = in_phase(frame, Phase::AfterValue);
      if (is_listed) ++afterwards.index;
      afterwards.count = next_count(frame.count, rule.size, rule.size.min);
      feed_value(below, frame, afterwards,
                 is_listed ? rule.properties[frame.index].value : rule.other_value);
      return;
    }
    // The search for a key passes over several properties in one step's time.
    steps_ += rule.properties.size() / 4;
    if (frame.phase != Phase::InKey) {
      const bool may_add = moves.may_write_other() || moves.next_listed('"');
      if (!feed_punctuation(below, frame, "{}", may_add, moves.may_close())) return;
      if (moves.may_write_other()) {
        Frame afterwards = in_phase(frame, Phase::AfterKey);
        afterwards.index = moves.listed();
        enter(below, afterwards, rule.other_key);
      }
    }
    if (const std::optional<int32_t> index = moves.next_listed(byte_)) {
      Frame next = in_phase(frame, Phase::InKey);
      next.index = *index;
      next.partial = frame.partial + 1;
      const bool is_whole = next.partial == rule.properties[*index].key.size();
      keep(below, is_whole ? in_phase(next, Phase::AfterKey) : next);
    }
  }

  const Grammar& grammar_;
  unsigned char byte_;
  std::uint64_t& steps_;
  Readings next_;
  std::size_t frames_ = 0;
};

}  // namespace

Readings first_readings() { return {Stack{Frame{kWholeText}}}; }

Readings readings_after(const Grammar& grammar, const Readings& readings, unsigned char byte,
                        std::uint64_t* steps) {
  std::uint64_t uncounted = 0;
  return ByteStep(grammar, byte, steps != nullptr ? *steps : uncounted).run(readings);
}

bool may_end(const Grammar& grammar, const Readings& readings) {
  return std::ranges::any_of(readings, [&](const Stack& stack) {
    return stack.size() == 1 ? stack[0].phase == Phase::Done
                             : stack.size() == 2 && scalar_may_end(grammar, stack[1]);
  });
}

std::optional<int32_t> free_characters(const Grammar& grammar, const Readings& readings) {
  int32_t most = 0;
  bool are_all_free = true;
  for (const Stack& stack : readings) {
    const Frame& top = stack.back();
    const auto* string =
        stack.size() == 1 ? nullptr : std::get_if<StringRule>(&grammar.rules[top.rule].kind);
    const std::optional<int32_t> own =
        string == nullptr ? std::nullopt : string->free_characters(top);
    most = std::max(most, own.value_or(0));
    are_all_free &= own.has_value();
  }
  // Another reading may take more characters of some kind, unless this one takes any number.
  return are_all_free || most > kInfinite / 2 ? std::optional(most) : std::nullopt;
}

}  // namespace wick::models::schema
