// The values of a template, which behave as Python's do.
//
// A container cannot change once it is made, so it can hold only older values, and reference
// counting frees them all. A namespace can change, so the interpreter owns it, and a value only
// points to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "models/hub/json.hpp"
#include "models/tokenizer/jinja/authored_text.hpp"

namespace wick::models::jinja {

class Value;
class Dict;
struct Builtin;
struct Loop;
struct Macro;
struct Function;
using Values = MeteredVector<Value>;

enum class Type : std::uint8_t {
  Undefined,
  None,
  Boolean,
  Integer,
  Float,
  String,
  List,
  Tuple,
  /// What a dict's `items`, `keys` and `values` return.
  View,
  /// What filters such as `map` return. It is always true, and gives each item only once.
  Generator,
  Dict,
  Namespace,
  Loop,
  Macro,
  Function,
};

class Value {
 public:
  /// `problem` is the error for any use that needs a value.
  static Value undefined(std::string_view problem);
  static Value none() { return Value(Type::None); }
  static Value boolean(bool truth);
  static Value integer(std::int64_t number, Author author = Author::Template);
  static Value floating(double number, Author author = Author::Template);
  /// Jinja's `Markup` is a string that escapes the HTML in any other string that is added to it.
  static Value string(Text contents, bool is_markup = false);
  static Value string(std::string_view bytes, Author author) { return string(Text(bytes, author)); }
  /// `type` is one from `List` to `Generator`.
  static Value sequence(Values items, Type type = Type::List);
  static Value pair(Value first, Value second);
  static Value dict(Dict members);
  static Value name_space(Dict& members);
  static Value loop(std::shared_ptr<Loop> state);
  static Value macro(Macro closure);
  static Value function(const Builtin& builtin, Value self);
  static Value from_json(const Json& json, Author author);

  Value() = default;
  // These are out of line, because hundreds of places would each have a copy of their code.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool is(Type type) const { return type_ == type; }
  /// As in Python, a boolean is an integer.
  [[nodiscard]] bool is_integral() const { return is(Type::Boolean) || is(Type::Integer); }
  [[nodiscard]] bool is_number() const { return is_integral() || is(Type::Float); }
  [[nodiscard]] bool is_list_or_tuple() const { return is(Type::List) || is(Type::Tuple); }
  [[nodiscard]] bool has_items() const { return type_ >= Type::List && type_ <= Type::Generator; }
  [[nodiscard]] bool is_markup() const { return is_markup_; }
  /// Who chose a number.
  [[nodiscard]] Author author() const { return author_; }
  /// Such as "a list", for errors.
  [[nodiscard]] std::string_view description() const;
  [[nodiscard]] bool truth() const;

  // Each of these refuses a value of another type.
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] double as_float() const;
  [[nodiscard]] const Text& as_text() const;
  [[nodiscard]] const Values& items() const;
  /// The members of a dict or a namespace.
  [[nodiscard]] const Dict& members() const;
  [[nodiscard]] Dict& as_namespace() const;
  [[nodiscard]] const Loop& as_loop() const;
  [[nodiscard]] const Macro& as_macro() const;
  [[nodiscard]] const Function& as_function() const;

  /// What a `for` goes through. It uses up a generator.
  [[nodiscard]] Values iterate() const;
  /// The first of those, or an undefined value. A generator keeps the rest.
  [[nodiscard]] Value first() const;
  [[nodiscard]] std::int64_t length() const;
  /// Python's `is`, for values other than numbers.
  [[nodiscard]] bool is_same_object(const Value& other) const {
    return type_ == other.type_ && object_ == other.object_;
  }

  void require_defined() const;
  /// Throws the error for a value that is not `wanted`, such as "a string".
  [[noreturn]] void mismatch(std::string_view wanted) const;

 private:
  explicit Value(Type type, std::shared_ptr<void> object = {});

  /// Records that this value keeps `inner` alive.
  void nest(const Value& inner);
  template <class T>
  [[nodiscard]] T& object() const {
    return *static_cast<T*>(object_.get());
  }

  Type type_ = Type::Undefined;
  Author author_ = Author::Template;
  bool is_markup_ = false;
  /// The levels of values inside this one. It bounds the recursion of the destructor.
  std::uint8_t nesting_ = 0;
  /// An integer, or the bits of a float.
  std::int64_t bits_ = 0;
  std::shared_ptr<void> object_;
};

/// A dict in insertion order. Those of a chat are small, so a lookup is a linear search.
class Dict {
 public:
  using Member = std::pair<Value, Value>;

  /// Returns null if there is no such key.
  [[nodiscard]] const Value* find(const Value& key) const;
  [[nodiscard]] const Value* find(std::string_view key) const;
  void set(Value key, Value value);
  void set(std::string_view key, Value value);

  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] auto begin() const { return members_.begin(); }
  [[nodiscard]] auto end() const { return members_.end(); }
  /// A tuple of each key and its value.
  [[nodiscard]] Values pairs() const;

 private:
  MeteredVector<Member> members_;
};

/// The state of a `for`, which the variable `loop` shows.
struct Loop {
  Value list;
  std::size_t index = 0;
};

/// A global function, or a method with the value that it belongs to.
struct Function {
  const Builtin* builtin;
  Value self;
};

struct Scope;
struct Statement;

struct Macro {
  const Statement* definition;
  /// The scope usually holds the macro, so a strong reference would be a cycle.
  std::weak_ptr<Scope> scope;
};

}  // namespace wick::models::jinja
