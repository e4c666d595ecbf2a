// Launches `kernels.cu` on libtorch's stream, and gives autograd each backward pass.

#include "../bridge.h"

#include <ATen/ATen.h>
#include <c10/core/DeviceGuard.h>
#include <torch/csrc/autograd/custom_function.h>

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

namespace {

constexpr const char *DRIVER = "libcuda.so.1";
constexpr const char *CURRENT_STREAM = "aoti_torch_get_current_cuda_stream";

void check(int code, const char *what) {
  if (code == 0) return;
  const char *cause = nullptr;
  function_in<int(int, const char **)>(DRIVER, "cuGetErrorString")(code, &cause);
  throw std::runtime_error(std::string("CUDA error in ") + what + ": " + (cause ? cause : "unknown"));
}

struct Size {
  int64_t x = 1, y = 1;
};

// A kernel takes a tensor as its address, which is null for one that is not defined.
void *argument(const Tensor &tensor) { return tensor.defined() ? tensor.data_ptr() : nullptr; }
int argument(int64_t number) { return c10::checked_convert<int>(number, "int"); }
float argument(double number) { return number; }
bool argument(bool flag) { return flag; }

// The compiled kernels on one GPU. They are never unloaded.
struct Kernels {
  void *context, *module;
  c10::Device device;
  int64_t processors;

  template <typename... Arguments>
  void launch(const char *name, Size grid, Size block, const Arguments &...arguments) const {
    using N = unsigned;
    using Launch = int(void *, N, N, N, N, N, N, N, void *, void **, void **);
    static const auto stream_of = function_in<int(int, void **)>(TORCH_CUDA, CURRENT_STREAM);
    static const auto enter = function_in<int(void *)>(DRIVER, "cuCtxSetCurrent");
    static const auto find = function_in<int(void **, void *, const char *)>(DRIVER, "cuModuleGetFunction");
    static const auto start = function_in<Launch>(DRIVER, "cuLaunchKernel");
    const c10::DeviceGuard guard(device);
    // A thread on which libtorch has launched nothing yet has no context.
    check(enter(context), name);
    void *function, *stream;
    check(find(&function, module, name), name);
    check(stream_of(device.index(), &stream), name);
    const auto launch_with = [&](auto... values) {
      void *addresses[] = {&values...};
      check(start(function, grid.x, grid.y, 1, block.x, block.y, 1, 0, stream, addresses, nullptr), name);
    };
    launch_with(argument(arguments)...);
  }
};

Tensor board(const Tensor &tensor) { return tensor.contiguous(at::MemoryFormat::ChannelsLast); }

Tensor floats(const Tensor &like, at::IntArrayRef size) { return at::empty(size, like.options().dtype(at::kFloat)); }

// How the norm's kernels divide a batch of boards. The grid is what the GPU holds at once.
struct Rows {
  int64_t count, channels;
  Size grid, block;

  Rows(const Kernels &kernels, const Tensor &x) : count(x.numel() / x.size(1)), channels(x.size(1)) {
    block = {channels / 8, 256 / (channels / 8)};
    grid = {std::min((count + block.y - 1) / block.y, 3 * kernels.processors)};
  }
};

void keep(AutogradContext *saved, const Kernels *kernels) {
  saved->saved_data["kernels"] = reinterpret_cast<int64_t>(kernels);
}

const Kernels &kept(AutogradContext *saved) {
  return *reinterpret_cast<const Kernels *>(saved->saved_data["kernels"].toInt());
}

// What a norm has besides the tensors that take gradients.
struct NormSettings {
  Tensor running_mean, running_variance;
  double momentum, epsilon;
  bool has_relu;
};

struct Norm : torch::autograd::Function<Norm> {
  static Tensor forward(AutogradContext *saved, const Tensor &x, const Tensor &scale, const Tensor &shift,
                        const std::optional<Tensor> &skip, const Kernels *kernels, const NormSettings *norm) {
    const Rows rows(*kernels, x);
    const auto partial = floats(x, {rows.channels, 2, rows.grid.x});
    const auto statistics = floats(x, {rows.channels, 4});
    const auto out = at::empty_like(x);
    kernels->launch("norm_sums", rows.grid, rows.block, x, partial, rows.count);
    kernels->launch("norm_statistics", {rows.channels}, {32}, partial, rows.grid.x, rows.count, x, scale, shift,
                    norm->running_mean, norm->running_variance, norm->momentum, norm->epsilon, statistics);
    kernels->launch("norm_forward", rows.grid, rows.block, x, statistics, skip.value_or(Tensor()), norm->has_relu, out,
                    rows.count);
    keep(saved, kernels);
    saved->saved_data["has_relu"] = norm->has_relu;
    saved->save_for_backward({x, statistics, skip ? out : Tensor()});
    return out;
  }

  static variable_list backward(AutogradContext *saved, variable_list gradients) {
    const auto &kernels = kept(saved);
    const bool has_relu = saved->saved_data["has_relu"].toBool();
    const auto tensors = saved->get_saved_variables();
    const auto &x = tensors[0], &statistics = tensors[1], &out = tensors[2];
    const bool has_skip = out.defined();
    const auto gradient = board(gradients[0]);
    const Rows rows(kernels, x);
    const auto partial = floats(x, {rows.channels, 2, rows.grid.x}), corrections = floats(x, {rows.channels, 2});
    const auto to_scale = floats(x, {rows.channels}), to_shift = floats(x, {rows.channels});
    const auto to_x = at::empty_like(x), to_skip = has_skip ? at::empty_like(x) : Tensor();
    kernels.launch("norm_backward_sums", rows.grid, rows.block, gradient, x, statistics, has_relu, out, to_skip, partial,
                   rows.count);
    kernels.launch("norm_corrections", {rows.channels}, {32}, partial, rows.grid.x, rows.count, statistics, to_scale,
                   to_shift, corrections);
    kernels.launch("norm_backward", rows.grid, rows.block, has_skip ? to_skip : gradient, x, statistics, corrections,
                   has_relu && !has_skip, to_x, rows.count);
    return {to_x, to_scale, to_shift, to_skip, {}, {}};
  }
};

// libtorch's own sums for the biases' gradients took a tenth of a step.
struct Bias : torch::autograd::Function<Bias> {
  static Tensor forward(AutogradContext *saved, const Tensor &x, const Tensor &bias, const std::optional<Tensor> &skip,
                        const Kernels *kernels, bool has_relu, bool is_added) {
    const Rows rows(*kernels, x);
    const auto out = is_added ? x : at::empty_like(x);
    if (!is_added) {
      kernels->launch("bias_forward", rows.grid, rows.block, x, bias, skip.value_or(Tensor()), has_relu, out, rows.count);
    }
    keep(saved, kernels);
    saved->saved_data["has_skip"] = skip.has_value();
    saved->save_for_backward({has_relu ? out : Tensor()});
    return out;
  }

  static variable_list backward(AutogradContext *saved, variable_list gradients) {
    const auto &kernels = kept(saved);
    const auto out = saved->get_saved_variables()[0], gradient = board(gradients[0]);
    const Rows rows(kernels, gradient);
    const auto partial = floats(gradient, {rows.channels, 2, rows.grid.x});
    const auto to_x = out.defined() ? at::empty_like(out) : gradient, to_bias = gradient.new_empty({rows.channels});
    kernels.launch("bias_backward_sums", rows.grid, rows.block, gradient, out, to_x, partial, rows.count);
    kernels.launch("bias_backward", {rows.channels}, {32}, partial, rows.grid.x, to_bias);
    return {to_x, to_bias, saved->saved_data["has_skip"].toBool() ? to_x : Tensor(), {}, {}, {}};
  }
};

struct Attention : torch::autograd::Function<Attention> {
  // A head to each column of blocks, and as many blocks as the GPU holds at once.
  static Size grid_for(const Kernels &kernels, const Tensor &x, const Tensor &biases, int64_t per_processor) {
    const auto heads = biases.numel() / 4096;
    return {heads, std::clamp<int64_t>(per_processor * kernels.processors / heads, 1, x.size(0))};
  }

  static Tensor forward(AutogradContext *saved, const Tensor &x, const Tensor &biases, const Kernels *kernels,
                        double scale) {
    const auto out = at::empty({x.size(0), x.size(1) / 3, 8, 8}, x.options(), at::MemoryFormat::ChannelsLast);
    kernels->launch("attention_forward", grid_for(*kernels, x, biases, 4), {128}, x, biases, scale, out, x.size(0));
    keep(saved, kernels);
    saved->saved_data["scale"] = scale;
    saved->save_for_backward({x, biases});
    return out;
  }

  static variable_list backward(AutogradContext *saved, variable_list gradients) {
    const auto &kernels = kept(saved);
    const auto tensors = saved->get_saved_variables();
    const auto &x = tensors[0], &biases = tensors[1];
    const auto grid = grid_for(kernels, x, biases, 3);
    const auto to_x = at::empty_like(x), partial = floats(x, {grid.y, biases.numel()});
    kernels.launch("attention_backward", grid, {128}, x, biases, saved->saved_data["scale"].toDouble(),
                   board(gradients[0]), to_x, partial, x.size(0));
    return {to_x, partial.sum(0).view_as(biases), {}, {}};
  }
};

std::optional<Tensor> board_or_none(const Tensor *tensor) { return tensor ? std::optional(board(*tensor)) : std::nullopt; }

} // namespace

extern "C" {

// The file of libtorch's CUDA half.
const char *chessmarro_cuda_library(const char **path) {
  return guarded([&] {
    Dl_info library;
    dladdr(reinterpret_cast<void *>(function_in<void()>(TORCH_CUDA, CURRENT_STREAM)), &library);
    *path = library.dli_fname;
  });
}

const char *chessmarro_load_kernels(const void *compiled, int gpu, int processors, const void **loaded) {
  return guarded([&] {
    Kernels kernels{nullptr, nullptr, c10::Device(c10::kCUDA, gpu), processors};
    const c10::DeviceGuard guard(kernels.device);
    // This launch makes libtorch's context the thread's.
    at::ones({1}, kernels.device);
    check(function_in<int(void **)>(DRIVER, "cuCtxGetCurrent")(&kernels.context), "cuCtxGetCurrent");
    const auto load = function_in<int(void **, const void *)>(DRIVER, "cuModuleLoadData");
    check(load(&kernels.module, compiled), "cuModuleLoadData");
    *loaded = new Kernels(kernels);
  });
}

const char *chessmarro_unpack(const Kernels *kernels, const Tensor *bytes, const Tensor *out) {
  return guarded([&] {
    kernels->launch("unpack", {(bytes->numel() + 255) / 256}, {256}, bytes->contiguous(), *out, bytes->numel());
  });
}

// `weights` is the scale, the shift, and the running mean and variance. `skip` may be null, here and below.
const char *chessmarro_norm(const Kernels *kernels, const Tensor *x, const Tensor *const *weights, double momentum,
                            double epsilon, const Tensor *skip, bool has_relu, Tensor **out) {
  return guarded([&] {
    const NormSettings settings{*weights[2], *weights[3], momentum, epsilon, has_relu};
    *out = new Tensor(Norm::apply(board(*x), *weights[0], *weights[1], board_or_none(skip), kernels, &settings));
  });
}

// With `is_added`, `x` has the bias already, and only its gradient is left to find.
const char *chessmarro_bias(const Kernels *kernels, const Tensor *x, const Tensor *bias, const Tensor *skip, bool has_relu,
                            bool is_added, Tensor **out) {
  return guarded([&] { *out = new Tensor(Bias::apply(board(*x), *bias, board_or_none(skip), kernels, has_relu, is_added)); });
}

const char *chessmarro_attention(const Kernels *kernels, const Tensor *x, const Tensor *biases, double scale, Tensor **out) {
  return guarded([&] { *out = new Tensor(Attention::apply(board(*x), biases->to(at::kFloat).contiguous(), kernels, scale)); });
}
}
