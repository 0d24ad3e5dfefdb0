#include "models/onnx/format/model_file.hpp"

#include "io/file_kinds.hpp"
#include "models/onnx/format/fields.hpp"

namespace wick::onnx {
namespace {

constexpr std::size_t kDeepestGraph = 32;

std::string_view letters(const std::byte* bytes, std::size_t count) {
  return {reinterpret_cast<const char*>(bytes), count};
}

struct TensorWalk {
  void in_graph(const Message& graph, std::size_t depth) const {
    check_depth(depth);
    for (const Message& tensor : graph.messages(field::graph::kInitializers)) visit(tensor);
    for (const Message& sparse : graph.messages(field::graph::kSparse)) in_sparse(sparse);
    for (const Message& node : graph.messages(field::graph::kNodes))
      in_attributes(node.messages(field::node::kAttributes), depth);
  }

  void in_attributes(const std::vector<Message>& attributes, std::size_t depth) const {
    namespace number = field::attribute;
    for (const Message& attribute : attributes) {
      if (attribute.has(number::kTensor)) visit(attribute.message(number::kTensor));
      in_sparse(attribute.message(number::kSparse));
      if (attribute.has(number::kGraph)) in_graph(attribute.message(number::kGraph), depth + 1);
    }
  }

  void in_sparse(const Message& sparse) const {
    for (const field::Number part : {field::sparse::kValues, field::sparse::kIndices}) {
      if (sparse.has(part)) visit(sparse.message(part));
    }
  }

  const std::function<void(const Message&)>& visit;
};

}  // namespace

void check_depth(std::size_t depth) {
  if (depth >= kDeepestGraph)
    damaged(text("its graphs and functions are nested over {} deep", kDeepestGraph));
}

ModelFile::ModelFile(const std::filesystem::path& path)
    : source_(path.string(), true), bytes_(letters(source_.mapping().get(), source_.size())) {}

ModelFile::ModelFile(std::span<const std::byte> bytes)
    : source_("the data", bytes), bytes_(letters(bytes.data(), bytes.size())) {}

Message ModelFile::model() const {
  if (bytes_.starts_with("version https://git-lfs")) damaged("it is only a Git LFS pointer");
  if (const auto what = files::mistaken_for_onnx(bytes_)) damaged(text("it is {}", *what));
  if (std::ssize(bytes_) > kMaxModelBytes) damaged("it is over 2 GiB");
  if (!Message(bytes_).has(field::model::kGraph)) damaged("it has no graph");
  return Message(bytes_);
}

void ModelFile::for_each_tensor(const std::function<void(const Message&)>& visit) const {
  const TensorWalk walk{visit};
  walk.in_graph(model().message(field::model::kGraph), 0);
  for (const Message& function : model().messages(field::model::kFunctions)) {
    walk.in_attributes(function.messages(field::function::kDefaults), 0);
    for (const Message& node : function.messages(field::function::kNodes))
      walk.in_attributes(node.messages(field::node::kAttributes), 0);
  }
}

}  // namespace wick::onnx
