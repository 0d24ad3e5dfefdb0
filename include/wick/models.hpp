// The whole models library: images, tokenizers, pretrained networks and ONNX.
#pragma once

#include <wick/models/bert.hpp>
#include <wick/models/causal_lm.hpp>
#include <wick/models/download.hpp>
#include <wick/models/embedder.hpp>
#include <wick/models/file_system.hpp>
#include <wick/models/gpt2.hpp>
#include <wick/models/image_classifier.hpp>
#include <wick/models/llama.hpp>
#include <wick/models/pretrained.hpp>
#include <wick/models/resnet.hpp>
#include <wick/models/text_generator.hpp>
#include <wick/models/tokenizer.hpp>
#include <wick/models/vit.hpp>
#include <wick/onnx.hpp>
#include <wick/vision.hpp>
