// Each allocation of some work fails in turn.
#include <gtest/gtest.h>
#include <wick/wick.h>
#include <wick/models/llama.hpp>
#include <wick/models/text_generator.hpp>
#include <wick/wick.hpp>

#include <thread>

#include "allocation/failing_malloc.hpp"
#include "capi/boundary.hpp"
#include "capi/scopes.hpp"
#include "fuzz/targets.hpp"

namespace wick::allocation {
namespace {

/// Runs work while allocations fail, and tells whether it got through.
using Squeeze = std::function<bool(const std::function<void()>&)>;
/// Prepares, squeezes some work, and checks what is left.
using Trial = std::function<void(const Squeeze&)>;

/// A thread of its own starts with no cached blocks, which would spare malloc, and leaves none.
/// Tells whether the work had as many allocations as `count`.
bool attempt(const Trial& trial, std::int64_t count, bool for_good) {
  bool reached = false;
  const Squeeze squeeze = [&](const std::function<void()>& work) {
    empty_cache();
    std::exception_ptr failure;
    fail_after(count, for_good);
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    reached = stop_failing();
    EXPECT_TRUE(reached || !failure);
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::Memory) << error.what();
    } catch (const std::bad_alloc&) {
      return false;
    }
    return !failure;
  };
  std::thread([&] {
    const ThreadLimit alone(1);
    // glibc ends the process if it cannot note a thread's destructors, which these two calls do.
    const capi::CallbackScope scope;
    (void)zeros({});
    trial(squeeze);
  }).join();
  empty_cache();
  return reached;
}

void sweep(const Trial& trial) {
  // What lasts for good is made on the first run, or for handles, in the first 32 threads.
  for (int i = 0; i < 32; ++i) attempt(trial, INT64_MAX, false);
  const std::int64_t blocks = live_blocks();
  const std::int64_t bytes = memory_stats().allocated_bytes;
  for (const bool for_good : {false, true}) {
    std::int64_t count = 0;
    for (; attempt(trial, count, for_good); ++count) {
      ASSERT_FALSE(testing::Test::HasFailure()) << "at allocation " << count;
      ASSERT_EQ(live_blocks(), blocks) << "at allocation " << count;
      ASSERT_EQ(memory_stats().allocated_bytes, bytes) << "at allocation " << count;
    }
    ASSERT_GT(count, 0);
  }
}

std::vector<float> values_of(const nn::Module& model) {
  std::vector<Tensor> all;
  for (const Tensor& parameter : model.parameters()) all.push_back(parameter.detach().flatten());
  return cat(all).to_vector<float>();
}

/// After a step that has failed, the same model must learn just as one that has met no failure.
void sweep_training(const std::function<nn::Sequential()>& build, const Shape& shape) {
  std::vector<float> expected;
  sweep([&](const Squeeze& squeeze) {
    manual_seed(1);
    nn::Sequential model = build();
    const Tensor x = randn(shape);
    optim::AdamW optimizer(model.parameters());
    const auto step = [&] {
      optimizer.zero_grad();
      cross_entropy(model(x), zeros({shape[0]}, {DType::Int64})).backward();
      optim::clip_grad_norm_(model.parameters(), 1);
      optimizer.step();
    };
    StateDict start;
    for (const auto& [name, values] : model.state_dict()) start.set(name, values.clone());
    squeeze(step);
    step();

    manual_seed(2);
    model.load_state_dict(start);
    optimizer = optim::AdamW(model.parameters());
    step();
    if (expected.empty()) expected = values_of(model);
    EXPECT_EQ(values_of(model), expected);
  });
}

TEST(Allocation, InTheStepOfAConvolutionalNetwork) {
  sweep_training(
      [] {
        return nn::Sequential{nn::Conv2d(1, 16, 3), nn::BatchNorm2d(16),   nn::ReLU(),
                              nn::MaxPool2d(2),     nn::Conv2d(16, 16, 3), nn::Flatten(),
                              nn::Dropout(0.1),     nn::Linear(64, 3)};
      },
      {2, 1, 10, 10});
}

TEST(Allocation, InTheStepOfATransformer) {
  sweep_training(
      [] {
        return nn::Sequential{
            nn::TransformerEncoderLayer(8, 2, {.dim_feedforward = 8, .batch_first = true}),
            nn::Flatten()};
      },
      {2, 3, 8});
}

TEST(Allocation, InAStepThroughTheCAbiWithAHook) {
  const auto ok = capi::throw_if_error;
  sweep([&](const Squeeze& squeeze) {
    std::array<wick_handle, 3> objects{};
    auto& [layer, optimizer, hook] = objects;
    static int held = 0;
    const std::array sizes{wick_int(2), wick_int(2)};
    ok(wick_module_new("Linear", {sizes.data(), 2}, &layer));
    wick_tensors parameters{};
    ok(wick_module_parameters(layer, &parameters));
    ok(wick_optimizer_new("Adam", parameters, {}, &optimizer));
    squeeze([&] {
      const wick_callback watcher{sizeof watcher,
                                  [](uintptr_t, wick_frame*) -> wick_error* { return nullptr; },
                                  [](uintptr_t) { --held; }, 0};
      ++held;
      ok(wick_module_register_forward_hook(layer, &watcher, &hook));
      wick_tensor y = 0;
      ok(wick_module_forward(layer, parameters.items[0], &y));
      ok(wick_backward(y, y, nullptr));
      ok(wick_optimizer_step(optimizer));
    });
    ok(wick_optimizer_zero_grad(optimizer, 0));
    ok(wick_optimizer_step(optimizer));
    wick_buffer_free(parameters.items);
    for (const wick_handle object : objects) ok(wick_free(object));
    EXPECT_EQ(held, 0);
  });
}

TEST(Allocation, InALoadThatMustChangeAllOrNothing) {
  const std::string path = testing::TempDir() + "wick-allocation-" + std::to_string(getpid());
  const auto build = [] { return nn::Sequential{nn::Linear(3, 4), nn::Linear(4, 2)}; };
  nn::Sequential saved = build();
  optim::Adam saved_optimizer(saved.parameters());
  saved(ones({3})).sum().backward();
  saved_optimizer.step();
  save_checkpoint(path, {{"model", saved}, {"optimizer", saved_optimizer}});

  for (const bool whole_run : {false, true}) {
    sweep([&](const Squeeze& squeeze) {
      nn::Sequential model = build();
      optim::Adam optimizer(model.parameters());
      const std::vector<float> before = values_of(model);
      const bool loaded = squeeze([&] {
        if (whole_run) {
          load_checkpoint(path, {{"model", model}, {"optimizer", optimizer}});
        } else {
          model.load_state_dict(load(path, {.select = "model"}));
        }
      });
      // To put back the parts that it has loaded, a checkpoint needs some memory.
      if (whole_run && !loaded && fails_for_good()) return;
      EXPECT_EQ(values_of(model), loaded ? values_of(saved) : before);
    });
  }
  std::filesystem::remove(path);
}

TEST(Allocation, InAStepThatAnotherRequestShares) {
  const models::LlamaConfig config{.vocab_size = 3,
                                   .hidden_size = 4,
                                   .intermediate_size = 4,
                                   .num_hidden_layers = 1,
                                   .num_attention_heads = 1,
                                   .initializer_range = 1};
  const auto build = [&] {
    return std::make_shared<models::Llama>(config, DrawOptions{Generator(1)});
  };
  const auto tokenizer = models::Tokenizer::from_json(
      R"({"model": {"type": "BPE", "merges": [], "vocab": {"a": 0, "b": 1, "c": 2}}})");
  const models::GenerateOptions options{.max_tokens = 3};
  const auto expected = generate(*build(), std::vector<std::int64_t>{0, 1, 2, 0, 1, 2}, options);
  const Trial trial = [&](const Squeeze& squeeze) {
    const models::TextGenerator generator(build(), tokenizer);
    models::TextStream first = generator.stream("abcabc", options);
    models::TextStream second = generator.stream("abb", options);
    (void)first.next();
    squeeze([&] { (void)second.next(); });
    // The first may have been told that its own step or token had no memory, and can read on.
    try {
      while (first.next()) {
      }
    } catch (const std::exception&) {
      while (first.next()) {
      }
    }
    EXPECT_EQ(first.ids(), expected);
  };
  // The first recovery in a process makes a few blocks that last for good.
  for (std::int64_t count = 0; attempt(trial, count, false);) ++count;
  sweep(trial);
}

TEST(Allocation, InEachReader) {
  for (const fuzz::Target& target : fuzz::targets()) {
    for (const auto& input : fuzz::inputs_of(target)) {
      if (!input.first.starts_with("seed-")) continue;
      // libwebp 1.2.4 follows an uninitialised pointer if it cannot allocate its Huffman tables.
      if (input.first.starts_with("seed-webp-lossless")) continue;
      SCOPED_TRACE(std::string(target.name) + '/' + input.first);
      sweep([&](const Squeeze& squeeze) { squeeze([&] { target.run(input.second); }); });
      if (HasFailure()) return;
    }
  }
}

}  // namespace
}  // namespace wick::allocation
