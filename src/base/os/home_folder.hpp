#pragma once

#include <string>

namespace wick::os {

/// The folder that Python, and so Hugging Face's tools, take "~" to mean. It may be empty.
std::string home_folder();

}  // namespace wick::os
