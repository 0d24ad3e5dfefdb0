#include "io/pytorch/pickle.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/fail.hpp"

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
    for (std::string next; (next = bytes(1)) != "\n"; letters += next) {
      if (letters.size() == kMaxNameBytes) reject("a line is too long");
    }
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
    if (reader_.number(1) != 0x80) reader_.reject("it is not of protocol 2 to 5");
    if (const std::uint64_t protocol = reader_.number(1); protocol < 2 || protocol > 5)
      reader_.reject(text("it is of protocol {}, and Wick reads 2 to 5", protocol));
    for (std::uint64_t code = 0; (code = reader_.number(1)) != '.';) {
      if (++steps_ > kMaxInstructions)
        reader_.reject(text("it has over {} instructions", kMaxInstructions));
      if (!push_constant(code) && !build(code) && !rearrange(code))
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
      case 'I': push_decimal(reader_.line()); break;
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
      case 'c': push_global({reader_.line(), reader_.line()}); break;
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
      case 't':  // TUPLE and FROZENSET
      case 0x91: push({Kind::List, 0, {}, pop_marked()}); break;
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
      case 'q': remember(reader_.number(1)); break;
      case 'r': remember(reader_.number(4)); break;
      case 0x94: remember(memo_.size()); break;
      case 'h': recall(reader_.number(1)); break;
      case 'j': recall(reader_.number(4)); break;
      case 0x95: reader_.number(8); break;  // FRAME, which only helps with buffering
      default: return false;
    }
    return true;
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

  /// Python 2 wrote these for integers of over 32 bits.
  void push_decimal(const std::string& digits) {
    int64_t number = 0;
    const char* end = digits.data() + digits.size();
    const auto parsed = std::from_chars(digits.data(), end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end) reader_.reject("an integer is malformed");
    push({Kind::Int, number});
  }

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
    push({Kind::Call, 0, {}, {parts[0], parts[1], none_, none_}});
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
