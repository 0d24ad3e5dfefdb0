#include "base/fail.hpp"

#include "base/for_models.hpp"
#include "base/thread_state.hpp"

namespace wick {

WICK_FOR_MODELS void throw_error(ErrorKind kind, const std::string& message) {
  const char* op = thread_state().op;
  throw Error(kind, op != nullptr ? op + (": " + message) : message);
}

}  // namespace wick
