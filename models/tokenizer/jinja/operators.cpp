#include "models/tokenizer/jinja/operators.hpp"

#include <algorithm>
#include <cmath>

#include "models/tokenizer/jinja/formatting.hpp"
#include "models/tokenizer/jinja/printing.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

[[noreturn]] void refuse_overflow() { refuse("an integer does not fit in 64 bits"); }

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) refuse_overflow();
  return product;
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = checked_product(result, base);
    if (exponent > 1) base = checked_product(base, base);
  }
  return result;
}

std::int64_t integer_arithmetic(Operator op, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  switch (op) {
    case Operator::Add:
      if (__builtin_add_overflow(a, b, &result)) refuse_overflow();
      return result;
    case Operator::Subtract:
      if (__builtin_sub_overflow(a, b, &result)) refuse_overflow();
      return result;
    case Operator::Multiply: return checked_product(a, b);
    case Operator::Power: return integer_power(a, b);
    default: break;
  }
  if (b == -1) return op == Operator::Modulo ? 0 : checked_product(a, b);
  // Python rounds a quotient down, where C++ rounds it towards zero.
  const bool was_rounded_up = a % b != 0 && (a < 0) != (b < 0);
  if (op == Operator::Modulo) return a % b + (was_rounded_up ? b : 0);
  return a / b - (was_rounded_up ? 1 : 0);
}

double float_arithmetic(Operator op, double a, double b) {
  switch (op) {
    case Operator::Add: return a + b;
    case Operator::Subtract: return a - b;
    case Operator::Multiply: return a * b;
    case Operator::Divide: return a / b;
    case Operator::Power: return std::pow(a, b);
    default: break;
  }
  double remainder = std::fmod(a, b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b;
  return op == Operator::Modulo ? std::copysign(remainder, b) : std::round((a - remainder) / b);
}

Value arithmetic(Operator op, const Value& left, const Value& right) {
  const double a = left.as_float();
  const double b = right.as_float();
  const bool divides =
      op == Operator::Divide || op == Operator::FloorDivide || op == Operator::Modulo;
  const bool inverts = op == Operator::Power && b < 0;
  if ((divides && b == 0) || (inverts && a == 0)) refuse("it divides by zero");
  const Author author = std::max(left.author(), right.author());
  if (left.is_integral() && right.is_integral() && op != Operator::Divide && !inverts)
    return Value::integer(integer_arithmetic(op, left.as_integer(), right.as_integer()), author);
  return Value::floating(float_arithmetic(op, a, b), author);
}

Value concatenated(const Value& left, const Value& right, bool is_markup = false) {
  Text result = left.as_text();
  result.append(right.as_text());
  return Value::string(std::move(result), is_markup);
}

Value sum_of(const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return arithmetic(Operator::Add, left, right);
  if (left.is(Type::String) && right.is(Type::String)) {
    if (!left.is_markup() && !right.is_markup()) return concatenated(left, right);
    return concatenated(escape_html(left), escape_html(right), true);
  }
  left.require_defined();
  right.require_defined();
  if (!left.is_list_or_tuple() || left.type() != right.type())
    refuse("it cannot add {} to {}", right.description(), left.description());
  Values items = left.items();
  items.insert(items.end(), right.items().begin(), right.items().end());
  return Value::sequence(std::move(items), left.type());
}

Value product_of(const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return arithmetic(Operator::Multiply, left, right);
  if (left.is_number()) return product_of(right, left);
  if (left.is(Type::String)) return Value::string(repeat(left.as_text(), right.as_integer()));
  if (!left.is_list_or_tuple()) left.mismatch("a number, a string or a list");
  Values items;
  for (std::int64_t times = right.as_integer(); times > 0 && left.truth(); --times) {
    spend();
    items.insert(items.end(), left.items().begin(), left.items().end());
  }
  return Value::sequence(std::move(items), left.type());
}

bool have_equal_members(const Dict& left, const Dict& right) {
  return left.size() == right.size() && std::ranges::all_of(left, [&](const Dict::Member& member) {
           const Value* other = right.find(member.first);
           return other != nullptr && are_equal(member.second, *other);
         });
}

}  // namespace

bool are_equal(const Value& left, const Value& right) {
  const Descent descent;
  if (left.is_integral() && right.is_integral()) return left.as_integer() == right.as_integer();
  if (left.is_number() && right.is_number()) return left.as_float() == right.as_float();
  if (left.type() != right.type()) return false;
  switch (left.type()) {
    case Type::Undefined: return true;
    case Type::String:
      spend(std::min(left.as_text().size(), right.as_text().size()) / 128);
      return left.as_text().view() == right.as_text().view();
    case Type::List:
    case Type::Tuple:
    case Type::View: return std::ranges::equal(left.items(), right.items(), are_equal);
    case Type::Dict: return have_equal_members(left.members(), right.members());
    default: return left.is_same_object(right);
  }
}

bool is_less(const Value& left, const Value& right) {
  const Descent descent;
  if (left.is_integral() && right.is_integral()) return left.as_integer() < right.as_integer();
  if (left.is_number() && right.is_number()) return left.as_float() < right.as_float();
  if (left.is(Type::String) && right.is(Type::String)) {
    spend(std::min(left.as_text().size(), right.as_text().size()) / 128);
    // The order of UTF-8's bytes is that of its code points.
    return left.as_text().view() < right.as_text().view();
  }
  left.require_defined();
  right.require_defined();
  if (!left.is_list_or_tuple() || left.type() != right.type())
    refuse("it cannot compare {} with {}", left.description(), right.description());
  const auto [a, b] = std::ranges::mismatch(left.items(), right.items(), are_equal);
  return b != right.items().end() && (a == left.items().end() || is_less(*a, *b));
}

bool contains(const Value& container, const Value& item) {
  if (container.is(Type::String))
    return find_first(container.as_text().view(), item.as_text().view()) != kNowhere;
  if (container.is(Type::Dict)) {
    if (item.is(Type::List) || item.is(Type::Dict)) item.mismatch("a key");
    return container.members().find(item) != nullptr;
  }
  const auto is_item = [&](const Value& other) { return are_equal(other, item); };
  if (container.has_items()) return std::ranges::any_of(container.items(), is_item);
  return std::ranges::any_of(container.iterate(), is_item);
}

Value apply_operator(Operator op, const Value& left, const Value& right) {
  switch (op) {
    case Operator::Equal: return Value::boolean(are_equal(left, right));
    case Operator::NotEqual: return Value::boolean(!are_equal(left, right));
    case Operator::Less: return Value::boolean(is_less(left, right));
    case Operator::Greater: return Value::boolean(is_less(right, left));
    case Operator::LessOrEqual:
      return Value::boolean(is_less(left, right) || are_equal(left, right));
    case Operator::GreaterOrEqual:
      return Value::boolean(is_less(right, left) || are_equal(left, right));
    case Operator::In: return Value::boolean(contains(right, left));
    case Operator::NotIn: return Value::boolean(!contains(right, left));
    case Operator::Add: return sum_of(left, right);
    case Operator::Concatenate: return concatenated(to_string(left), to_string(right));
    case Operator::Multiply: return product_of(left, right);
    default: break;
  }
  if (op == Operator::Modulo && left.is(Type::String))
    return Value::string(format_with_percent(left.as_text(), right));
  return arithmetic(op, left, right);
}

Value negate(const Value& number) {
  return arithmetic(Operator::Multiply, number, Value::integer(-1));
}

}  // namespace wick::models::jinja
