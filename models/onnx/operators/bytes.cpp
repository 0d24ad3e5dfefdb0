// Operators on the bits and bytes of a tensor: reinterpreting, packing and decoding them.
#include <wick/vision/io.hpp>

#include <bit>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

Tensor reinterpreted(const Call& c) {
  const Tensor x = c[0].detach();
  const DType dtype = c.dtype("to", x.dtype());
  if (element_size(dtype) != element_size(x.dtype()))
    fail(ErrorKind::DType, "{} and {} differ in width", x.dtype(), dtype);
  // A bool may hold only 0 or 1.
  if (dtype == DType::Bool || x.numel() == 0) return x.to(dtype);
  const Tensor buffer = empty({x.numel(), element_size(dtype)}, {DType::UInt8, Device::cpu()});
  void* const data = buffer.data_ptr<std::uint8_t>();
  copy_(from_blob(data, x.shape(), x.dtype()), x);
  return from_blob(data, x.shape(), dtype).to(x.device(), {.copy = true});
}

/// Pack and Unpack treat `size` codes as the digits of one number, which takes `width` bits.
struct CodeGroups {
  explicit CodeGroups(const Call& c) {
    if (c.has_attribute("bits") == c.has_attribute("radix"))
      fail(ErrorKind::Format, "it must have either bits or a radix");
    radix = c.has_attribute("bits") ? 1 << c.integer("bits", 0) : c.integer("radix", 0);
    if (radix < 2 || radix > 256) fail(ErrorKind::Value, "the radix {} is not 2 to 256", radix);
    size = c.has_attribute("bits") ? 1 : positive(c.attribute<int64_t>("group_size"), "group_size");
    int64_t numbers = 1;
    for (int64_t i = 0; i < size; ++i) numbers = checked_mul(numbers, radix);
    width = static_cast<int64_t>(std::bit_width(static_cast<std::uint64_t>(numbers - 1)));
  }

  int64_t radix = 0;
  int64_t size = 0;
  int64_t width = 0;
};

/// Replaces each number on the last axis by `count` digits, the least significant first.
Tensor to_digits(const Tensor& numbers, int64_t base, int64_t count) {
  const Tensor shifted =
      quotient(numbers.unsqueeze(-1), pow(base, positions(count, numbers.device())));
  return (shifted % base).flatten(-2);
}

/// The inverse of `to_digits`, for `numbers` numbers. Spare digits go, and missing ones are 0.
Tensor from_digits(const Tensor& digits, int64_t base, int64_t count, int64_t numbers) {
  const Tensor whole = padded(digits, {0}, {checked_mul(numbers, count) - digits.size(-1)});
  return sum(whole.unflatten(-1, {numbers, count}) * pow(base, positions(count, digits.device())),
             -1);
}

Tensor pack_codes(const Call& c) {
  check_rank(c[0], 1, kMaxRank, "the input");
  const CodeGroups groups(c);
  const DType dtype = c.dtype("output_type", DType::UInt8);
  const int64_t word = 8 * element_size(dtype);
  const Tensor codes = c[0].movedim(c.axis(-1), -1).to(DType::Int64);
  const Tensor numbers =
      from_digits(codes, groups.radix, groups.size, ceil_div(codes.size(-1), groups.size));
  const Tensor bits = to_digits(numbers, 2, groups.width);
  return from_digits(bits, 2, word, ceil_div(bits.size(-1), word))
      .movedim(-1, c.axis(-1))
      .to(dtype);
}

Tensor unpack_codes(const Call& c) {
  const Tensor& x = c.given(0);
  check_rank(x, 1, kMaxRank, "the input");
  if (x.dtype() != DType::UInt8 && x.dtype() != DType::UInt32)
    fail(ErrorKind::DType, "the words must be uint8 or uint32, not {}", x.dtype());
  const CodeGroups groups(c);
  const auto count = c.given(1).item<int64_t>();
  if (count < 0) fail(ErrorKind::Value, "the count must not be negative: {}", count);
  const int64_t word = 8 * element_size(x.dtype());
  const int64_t numbers = ceil_div(count, groups.size);
  const Tensor words = x.movedim(c.axis(-1), -1).to(DType::Int64);
  check_count(words.size(-1), ceil_div(checked_mul(numbers, groups.width), word),
              "the packed axis");
  const Tensor grouped = from_digits(to_digits(words, 2, word), 2, groups.width, numbers);
  const Tensor codes = to_digits(grouped, groups.radix, groups.size).narrow(-1, 0, count);
  return codes.movedim(-1, c.axis(-1)).to(DType::UInt8);
}

Tensor decoded_picture(const Call& c) {
  const std::string_view format = c.word("pixel_format", "RGB");
  using enum vision::ImageReadMode;
  const Tensor picture =
      vision::decode_image(c.given(0).to_vector<std::uint8_t>(),
                           {format == "Grayscale" ? Gray : RGB, /*apply_exif_orientation=*/false});
  return (format == "BGR" ? flip(picture, 0) : picture).movedim(0, -1);
}

}  // namespace

#define WICK_PACKING_ATTRIBUTES "axis bits=1|2|3|4|5|6|7|8 group_size radix "

Operators byte_operators() {
  return {
      {"BitCast", 1, "to=1|2|3|4|5|6|7|9|10|11|12|13|14|15|16", reinterpreted},
      {"Pack", 1, WICK_PACKING_ATTRIBUTES "output_type=2|12", pack_codes},
      {"Unpack", 2, WICK_PACKING_ATTRIBUTES, unpack_codes},
      {"ImageDecoder", 1, "pixel_format=RGB|BGR|Grayscale", decoded_picture},
  };
}

}  // namespace wick::onnx
