#include "io/pytorch/pickle.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "base/fail.hpp"
#include "io/pytorch/literals.hpp"

namespace wick::files {
namespace {

using Kind = Pickled::Kind;

constexpr int64_t kMaxInstructions = 20'000'000;
constexpr std::size_t kMaxNameBytes = 256;

/// Python 2 and some releases of NumPy and pathlib have other names for the same modules.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kModuleAliases{{
    {"__builtin__", "builtins"},
    {"copy_reg", "copyreg"},
    {"numpy.core.multiarray", "numpy._core.multiarray"},
    {"numpy.core.numeric", "numpy._core.numeric"},
    {"pathlib._local", "pathlib"},
}};

/// Reads a pickle's bytes sequentially.
class ByteReader {
 public:
  ByteReader(const Source& source, int64_t start)
      : source_(source), start_(start), position_(start) {}

  [[nodiscard]] int64_t position() const { return position_; }

  [[noreturn]] void reject(const std::string& reason) const {
    reject_checkpoint(source_.name(),
                      text("by byte {} of its pickle, {}", position_ - start_, reason));
  }

  std::string bytes(std::uint64_t count) {
    source_.check_range(position_, count);
    const int64_t from = std::exchange(position_, position_ + static_cast<int64_t>(count));
    if (position_ - start_ > kMaxPickleBytes) reject(text("it is over {} bytes", kMaxPickleBytes));
    if (count > kBuffer) return source_.read(from, position_ - from);
    if (position_ > buffered_from_ + std::ssize(buffer_)) {
      buffer_ = source_.read(from, std::min<int64_t>(kBuffer, source_.size() - from));
      buffered_from_ = from;
    }
    return buffer_.substr(from - buffered_from_, count);
  }

  std::uint64_t number(int width) { return little_endian(bytes(width)); }
  std::string counted(int width) { return bytes(number(width)); }

  std::string line() {
    std::string letters;
    for (std::string next; (next = bytes(1)) != "\n";) letters += next;
    return letters;
  }

 private:
  static constexpr std::size_t kBuffer = 1 << 16;

  const Source& source_;
  int64_t start_;
  int64_t position_;
  std::string buffer_;
  int64_t buffered_from_ = 0;
};

class Unpickler {
 public:
  Unpickler(ByteReader& reader, std::deque<Pickled>& objects)
      : reader_(reader), objects_(objects) {}

  const Pickled* run() {
    for (std::uint64_t code = 0; (code = reader_.number(1)) != '.';) {
      if (++steps_ > kMaxInstructions)
        reader_.reject(text("it has over {} instructions", kMaxInstructions));
      if (!push_constant(code) && !push_literal(code) && !build(code) && !rearrange(code))
        reader_.reject(text("Wick does not know the instruction {:#04x}", code));
    }
    return pop();
  }

 private:
  bool push_constant(std::uint64_t code) {
    switch (code) {
      case 'N': push({}); break;
      case 0x88: push({Kind::Bool, 1}); break;
      case 0x89: push({Kind::Bool, 0}); break;
      case 'K': push({Kind::Int, static_cast<int64_t>(reader_.number(1))}); break;
      case 'M': push({Kind::Int, static_cast<int64_t>(reader_.number(2))}); break;
      case 'J': push_signed(reader_.bytes(4)); break;
      case 0x8a: push_signed(reader_.counted(1)); break;
      case 0x8b: push_signed(reader_.counted(4)); break;
      case 'G':
        push({Kind::Float, static_cast<int64_t>(__builtin_bswap64(reader_.number(8)))});
        break;
      case 'U':
      case 0x8c: push({Kind::Text, 0, reader_.counted(1)}); break;
      case 'T':
      case 'X': push({Kind::Text, 0, reader_.counted(4)}); break;
      case 0x8d: push({Kind::Text, 0, reader_.counted(8)}); break;
      case 'C': push({Kind::Bytes, 0, reader_.counted(1)}); break;
      case 'B': push({Kind::Bytes, 0, reader_.counted(4)}); break;
      case 0x8e:
      case 0x96: push({Kind::Bytes, 0, reader_.counted(8)}); break;
      case 0x82: push_extension(reader_.number(1)); break;
      case 0x83: push_extension(reader_.number(2)); break;
      case 0x84: push_extension(reader_.number(4)); break;
      default: return false;
    }
    return true;
  }

  /// These instructions have a line of text as their operand.
  bool push_literal(std::uint64_t code) {
    switch (code) {
      case 'I':
      case 'L': push_decimal(reader_.line()); break;
      case 'F': push({Kind::Float, std::bit_cast<int64_t>(parsed<double>(reader_.line()))}); break;
      case 'S': push({Kind::Text, 0, valid(from_string_literal(reader_.line()))}); break;
      case 'V': push({Kind::Text, 0, valid(from_raw_unicode_escape(reader_.line()))}); break;
      case 'c': push_global({reader_.line(), reader_.line()}); break;
      case 'P': push_printed_id(reader_.line()); break;
      default: return false;
    }
    return true;
  }

  bool build(std::uint64_t code) {
    switch (code) {
      case ']':
      case ')':
      case 0x8f: push({Kind::List}); break;
      case '}': push({Kind::Dict}); break;
      case 0x85:  // TUPLE1 to TUPLE3
      case 0x86:
      case 0x87: push({Kind::List, 0, {}, pop(code - 0x84)}); break;
      case 'l':  // LIST, TUPLE and FROZENSET
      case 't':
      case 0x91: push({Kind::List, 0, {}, pop_marked()}); break;
      case 'd': push_dict(pop_marked()); break;
      case 'a': fill(Kind::List, pop(1)); break;
      case 'e':  // APPENDS and ADDITEMS
      case 0x90: fill(Kind::List, pop_marked()); break;
      case 's': fill(Kind::Dict, pop(2)); break;
      case 'u': fill(Kind::Dict, pop_marked()); break;
      case 0x93: push_stack_global(pop(2)); break;
      case 'R':  // REDUCE and NEWOBJ
      case 0x81: push_call(pop(2)); break;
      case 0x92: push_call(pop(3)); break;  // NEWOBJ_EX
      case 'o': push_call(pop_marked()); break;
      case 'i': push_instance(); break;
      case 'b': set_state(pop()); break;
      case 'Q': push_persistent(pop()); break;
      default: return false;
    }
    return true;
  }

  bool rearrange(std::uint64_t code) {
    switch (code) {
      case '(': marks_.push_back(stack_.size()); break;
      case '0': pop(); break;
      case '1': pop_marked(); break;
      case '2': stack_.push_back(&top()); break;
      case 'p': remember(parsed<std::uint64_t>(reader_.line())); break;
      case 'q': remember(reader_.number(1)); break;
      case 'r': remember(reader_.number(4)); break;
      case 0x94: remember(memo_.size()); break;
      case 'g': recall(parsed<std::uint64_t>(reader_.line())); break;
      case 'h': recall(reader_.number(1)); break;
      case 'j': recall(reader_.number(4)); break;
      case 0x80: check_protocol(reader_.number(1)); break;
      case 0x95: reader_.number(8); break;  // FRAME, which only helps with buffering
      default: return false;
    }
    return true;
  }

  void check_protocol(std::uint64_t protocol) const {
    if (protocol > 5) reader_.reject(text("it is of protocol {}, and Wick reads 0 to 5", protocol));
  }

  [[nodiscard]] std::string valid(std::optional<std::string> literal) const {
    if (!literal) reader_.reject("a literal is malformed");
    return std::move(*literal);
  }

  template <class Number>
  [[nodiscard]] Number parsed(std::string_view digits) const {
    Number number = 0;
    const char* end = digits.data() + digits.size();
    const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (result.ec != std::errc() || result.ptr != end) reader_.reject("a number is malformed");
    return number;
  }

  Pickled* make(Pickled object) { return &objects_.emplace_back(std::move(object)); }
  void push(Pickled object) { stack_.push_back(make(std::move(object))); }

  void require(std::size_t count) const {
    if (stack_.size() < count + (marks_.empty() ? 0 : marks_.back()))
      reader_.reject("an instruction lacks its operands");
  }
  Pickled& top() {
    require(1);
    return *stack_.back();
  }
  std::vector<Pickled*> pop(std::size_t count) {
    require(count);
    std::vector<Pickled*> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }
  Pickled* pop() { return pop(1)[0]; }
  std::vector<Pickled*> pop_marked() {
    if (marks_.empty()) reader_.reject("an instruction lacks its mark");
    std::vector<Pickled*> items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  void push_signed(std::string bytes) {
    if (bytes.size() > 8) {
      push({Kind::LongInt, 0, std::move(bytes)});
      return;
    }
    const bool negative = !bytes.empty() && static_cast<unsigned char>(bytes.back()) >= 0x80;
    bytes.resize(8, negative ? '\xff' : '\0');
    push({Kind::Int, static_cast<int64_t>(little_endian(bytes))});
  }

  void push_decimal(std::string_view digits) {
    if (digits == "00" || digits == "01") {
      push({Kind::Bool, digits[1] - '0'});
      return;
    }
    if (digits.ends_with('L')) digits.remove_suffix(1);
    push_signed(valid(from_decimal(digits)));
  }

  void push_dict(const std::vector<Pickled*>& items) {
    push({Kind::Dict});
    fill(Kind::Dict, items);
  }

  /// A global that the writer had registered under a number.
  void push_extension(std::uint64_t code) { push({Kind::Global, 0, text("extension {}", code)}); }

  void push_global(const std::array<std::string_view, 2>& module_and_name) {
    auto [module, name] = module_and_name;
    if (module.size() + name.size() > kMaxNameBytes) reader_.reject("a global's name is too long");
    for (const auto& [alias, usual] : kModuleAliases) module = module == alias ? usual : module;
    push({Kind::Global, 0, text("{}.{}", module, name)});
  }

  void push_stack_global(const std::vector<Pickled*>& names) {
    if (names[0]->kind != Kind::Text || names[1]->kind != Kind::Text)
      reader_.reject("a global's name is not text");
    push_global({names[0]->text, names[1]->text});
  }

  void push_call(std::vector<Pickled*> parts) {
    if (parts.empty()) reader_.reject("an instruction lacks its operands");
    parts.resize(2, none_);
    const std::string& callee = parts[0]->text;
    const std::vector<Pickled*>& arguments = parts[1]->items;
    // Some calls only wrap what newer protocols write directly.
    if (callee == "copyreg._reconstructor" && arguments.size() == 3) {
      push_reconstructed(arguments[0], arguments[1]->text, arguments[2]);
    } else if (callee == "dill._dill._load_type" && arguments.size() == 1) {
      push_global({"builtins", arguments[0]->text});
    } else if (callee.starts_with("torch.jit._pickle.") && !arguments.empty()) {
      stack_.push_back(arguments[0]);
    } else {
      push({Kind::Call, 0, {}, {parts[0], parts[1], none_, none_}});
    }
  }

  /// Protocols 0 and 1 give an instance as its class, its built-in base, and its value as that.
  void push_reconstructed(Pickled* type, std::string_view base, Pickled* value) {
    const bool has_contents = base == "builtins.dict" || base == "builtins.list";
    Pickled* arguments = base == "builtins.tuple" ? value : make({Kind::List});
    if (arguments != value && !has_contents && value->kind != Kind::None)
      arguments->items.push_back(value);
    push({Kind::Call, 0, {}, {type, arguments, none_, has_contents ? value : none_}});
  }

  /// An instance of one of Python 2's old-style classes.
  void push_instance() {
    Pickled* arguments = make({Kind::List, 0, {}, pop_marked()});
    push_global({reader_.line(), reader_.line()});
    push_call({pop(), arguments});
  }

  /// Protocol 0 prints an id, as in "('storage', <class 'torch.FloatStorage'>, '0', 'cpu', 1)".
  void push_printed_id(std::string_view printed) {
    constexpr std::size_t kMaxFields = 5;
    Pickled* id = make({Kind::List});
    while (!printed.empty() && id->items.size() < kMaxFields) {
      // Each field comes after a bracket or a space.
      const std::string_view field = printed.substr(1, printed.find_first_of(",)", 1) - 1);
      printed.remove_prefix(std::min(field.size() + 2, printed.size()));
      const std::size_t start = field.find('\'') + 1;
      const std::string quoted(
          field.substr(start, std::min(field.rfind('\'') - start, kMaxNameBytes)));
      if (start > 0) {
        id->items.push_back(make({field.starts_with('<') ? Kind::Global : Kind::Text, 0, quoted}));
      } else if ((*id)[0].text == "storage") {
        id->items.push_back(make({Kind::Int, parsed<int64_t>(field)}));
      } else {
        break;
      }
    }
    push_persistent(id);
  }

  void push_persistent(Pickled* id) {
    // PyTorch's older format names a module's class by ("module", class, path, source code).
    const bool is_class = (*id)[0].text == "module" && id->items.size() > 1;
    stack_.push_back(is_class ? id->items[1] : make({Kind::Persistent, 0, {}, {id}}));
  }

  void set_state(Pickled* state) {
    if (top().kind != Kind::Call) reader_.reject("a plain value is given a state");
    top().items[Pickled::kState] = state;
  }

  void fill(Kind kind, const std::vector<Pickled*>& items) {
    Pickled* target = &top();
    if (target->kind == Kind::Call) {
      Pickled*& contents = target->items[Pickled::kContents];
      if (contents == none_) contents = make({kind});
      target = contents;
    }
    if (target->kind != kind || (kind == Kind::Dict && items.size() % 2 != 0))
      reader_.reject("items go into something that cannot take them");
    target->items.insert(target->items.end(), items.begin(), items.end());
  }

  void remember(std::uint64_t slot) {
    // Picklers assign memo slots in order, so a far-off index could only serve to exhaust memory.
    if (std::cmp_greater(slot, steps_)) reader_.reject(text("the memo skips to {}", slot));
    memo_.resize(std::max<std::size_t>(memo_.size(), slot + 1));
    memo_[slot] = &top();
  }

  void recall(std::uint64_t slot) {
    if (slot >= memo_.size() || memo_[slot] == nullptr)
      reader_.reject(text("the memo has no {}", slot));
    stack_.push_back(memo_[slot]);
  }

  ByteReader& reader_;
  std::deque<Pickled>& objects_;
  Pickled* none_ = make({});
  std::vector<Pickled*> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Pickled*> memo_;
  int64_t steps_ = 0;
};

}  // namespace

const Pickled& Pickled::operator[](std::size_t position) const {
  static const Pickled none;
  return position < items.size() ? *items[position] : none;
}

std::string_view Pickled::callee() const {
  const bool named = kind == Kind::Call && items[kCallee]->kind == Kind::Global;
  return named ? items[kCallee]->text : std::string_view();
}

Pickle::Pickle(const Source& source, int64_t offset) : start_(offset) {
  ByteReader reader(source, offset);
  root_ = Unpickler(reader, objects_).run();
  end_ = reader.position();
}

void reject_checkpoint(const std::string& source, const std::string& reason) {
  fail(ErrorKind::Format, "{} is not a valid PyTorch checkpoint: {}", source, reason);
}

}  // namespace wick::files
