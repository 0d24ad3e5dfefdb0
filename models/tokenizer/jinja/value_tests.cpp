// Jinja's tests, which follow `is`.
#include <array>

#include "models/tokenizer/jinja/builtins.hpp"
#include "models/tokenizer/jinja/operators.hpp"
#include "models/tokenizer/jinja/printing.hpp"

namespace wick::models::jinja {
namespace {

template <Type... kTypes>
Value type_test(const Value& self, const Arguments& /*arguments*/) {
  return Value::boolean((self.is(kTypes) || ...));
}

Value defined_test(const Value& self, const Arguments& /*arguments*/) {
  return Value::boolean(!self.is(Type::Undefined));
}

template <bool kTruth>
Value boolean_test(const Value& self, const Arguments& /*arguments*/) {
  return Value::boolean(self.is(Type::Boolean) && self.truth() == kTruth);
}

template <Operator kOperator>
Value operator_test(const Value& self, const Arguments& arguments) {
  return apply_operator(kOperator, self, arguments[0]);
}

Value has_remainder(const Value& number, const Value& divisor, std::int64_t remainder) {
  return Value::boolean(
      are_equal(apply_operator(Operator::Modulo, number, divisor), Value::integer(remainder)));
}

template <int kRemainder>
Value parity_test(const Value& self, const Arguments& /*arguments*/) {
  return has_remainder(self, Value::integer(2), kRemainder);
}

Value divisible_test(const Value& self, const Arguments& arguments) {
  return has_remainder(self, arguments[0], 0);
}

Value same_test(const Value& self, const Arguments& arguments) {
  const Value& other = arguments[0];
  return Value::boolean(self.is_same_object(other) &&
                        (!self.is_number() || are_equal(self, other)));
}

template <bool kIsUpper>
Value case_test(const Value& self, const Arguments& /*arguments*/) {
  return find_builtin(string_methods(), kIsUpper ? "isupper" : "islower")->run(to_string(self), {});
}

// Jinja's undefined value has a length, items and a call, though the last two only raise errors.
constexpr auto kValueTests = std::to_array<Builtin>({
    {"defined", "", defined_test},
    {"undefined", "", type_test<Type::Undefined>},
    {"none", "", type_test<Type::None>},
    {"boolean", "", type_test<Type::Boolean>},
    {"true", "", boolean_test<true>},
    {"false", "", boolean_test<false>},
    {"integer", "", type_test<Type::Integer>},
    {"float", "", type_test<Type::Float>},
    {"number", "", type_test<Type::Boolean, Type::Integer, Type::Float>},
    {"string", "", type_test<Type::String>},
    {"mapping", "", type_test<Type::Dict>},
    {"sequence", "", type_test<Type::Undefined, Type::String, Type::List, Type::Tuple, Type::Dict>},
    {"iterable", "",
     type_test<Type::Undefined, Type::String, Type::List, Type::Tuple, Type::View, Type::Generator,
               Type::Dict, Type::Loop>},
    {"callable", "", type_test<Type::Undefined, Type::Loop, Type::Macro, Type::Function>},
    {"lower", "", case_test<false>},
    {"upper", "", case_test<true>},
    {"even", "", parity_test<0>},
    {"odd", "", parity_test<1>},
    {"divisibleby", "num", divisible_test},
    {"sameas", "other", same_test},
    {"in", "seq", operator_test<Operator::In>},
    {"==", "other", operator_test<Operator::Equal>},
    {"eq", "other", operator_test<Operator::Equal>},
    {"equalto", "other", operator_test<Operator::Equal>},
    {"!=", "other", operator_test<Operator::NotEqual>},
    {"ne", "other", operator_test<Operator::NotEqual>},
    {"<", "other", operator_test<Operator::Less>},
    {"lt", "other", operator_test<Operator::Less>},
    {"lessthan", "other", operator_test<Operator::Less>},
    {"<=", "other", operator_test<Operator::LessOrEqual>},
    {"le", "other", operator_test<Operator::LessOrEqual>},
    {">", "other", operator_test<Operator::Greater>},
    {"gt", "other", operator_test<Operator::Greater>},
    {"greaterthan", "other", operator_test<Operator::Greater>},
    {">=", "other", operator_test<Operator::GreaterOrEqual>},
    {"ge", "other", operator_test<Operator::GreaterOrEqual>},
});

}  // namespace

std::span<const Builtin> value_tests() { return kValueTests; }

}  // namespace wick::models::jinja
