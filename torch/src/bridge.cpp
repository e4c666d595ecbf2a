// What tch lacks, on any device.

#include "bridge.h"

#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/AutogradState.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/distributed/c10d/GroupRegistry.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace {

using Tensors = const at::Tensor *const *;

std::vector<at::Tensor> list(Tensors tensors, size_t count) {
  std::vector<at::Tensor> copies;
  copies.reserve(count);
  for (size_t i = 0; i < count; ++i) copies.push_back(*tensors[i]);
  return copies;
}

// A dense tensor's numbers, in the order that they lie in memory.
at::Tensor flat(const at::Tensor &tensor) { return tensor.as_strided({tensor.numel()}, {1}); }

bool has_same_order(const at::Tensor &first, const at::Tensor &second) {
  for (int64_t axis = 0; axis < first.dim(); ++axis) {
    if (first.size(axis) > 1 && first.stride(axis) != second.stride(axis)) return false;
  }
  return true;
}

// An operation on a list is one kernel only if all its tensors have one type, and each pair one order in memory.
void store(const std::vector<at::Tensor> &found, Tensors places, bool adds) {
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> to[2], from[2];
  for (size_t i = 0; i < found.size(); ++i) {
    const auto &place = *places[i];
    if (!has_same_order(place, found[i])) {
      adds ? place.add_(found[i]) : place.copy_(found[i]);
      continue;
    }
    const bool is_exact = found[i].scalar_type() == at::kFloat;
    to[is_exact].push_back(flat(place));
    from[is_exact].push_back(flat(found[i]));
  }
  for (const int kind : {0, 1}) {
    if (!to[kind].empty()) adds ? at::_foreach_add_(to[kind], from[kind]) : at::_foreach_copy_(to[kind], from[kind]);
  }
}

} // namespace

extern "C" {

// The CUDA runtime that libtorch was built with, such as 13000; 0 for a CPU build.
const char *chessmarro_cuda_runtime(long *version) {
  return guarded([&] {
    const auto &hooks = at::detail::getCUDAHooks();
    *version = hooks.hasCUDART() ? hooks.versionCUDART() : 0;
  });
}

const char *chessmarro_tune_process() {
  return guarded([] {
    // Decaying moments end as denormals, which a CPU multiplies a hundred times slower.
    at::globalContext().setFlushDenormal(true);
    // By default a GPU's convolutions in fp32 keep only 10 bits of each factor.
    at::globalContext().setAllowTF32CuDNN(false);
#ifdef __GLIBC__
    // By default every step hands its activations back to the kernel and faults them in again.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    // With fast bins, each large allocation first sweeps up the small ones.
    mallopt(M_MXFAST, 0);
#endif
  });
}

// Turns autocast on or off for this thread, on the device that `like` is on and in its type.
const char *chessmarro_autocast(const at::Tensor *like, bool enabled) {
  return guarded([&] {
    const auto device = like->device().type();
    at::autocast::set_autocast_dtype(device, like->scalar_type());
    at::autocast::set_autocast_enabled(device, enabled);
    // The cache holds casts of weights that the optimiser is about to change.
    if (!enabled) at::autocast::clear_cache();
  });
}

// `tensors` holds two lists of `count`: the weights, and where their gradients go.
const char *chessmarro_backward(const at::Tensor *loss, const at::Tensor *scale, Tensors tensors, size_t count,
                                bool adds) {
  return guarded([&] {
    // Handing a GPU's pass to another thread only takes time.
    c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
    store(torch::autograd::grad({*loss}, list(tensors, count), {*scale}), tensors + count, adds);
  });
}

// Copies the second list of `count` to the first. From pinned memory, the host does not wait.
const char *chessmarro_start_copy(Tensors tensors, size_t count) {
  return guarded([&] { at::_foreach_copy_(list(tensors, count), list(tensors + count, count), true); });
}

// tch names a device for this, and libtorch then prints a warning at every call.
const char *chessmarro_pinned(const at::Tensor *tensor, at::Tensor **pinned) {
  return guarded([&] { *pinned = new at::Tensor(tensor->pin_memory()); });
}

// `tensors` holds five lists of `count`: weights, gradients, both moments and step counts.
// Gradients are divided by `divisor`; nothing changes where `skip` is 1.
const char *chessmarro_adamw(Tensors tensors, size_t count, const at::Tensor *rate, double beta1, double beta2,
                             double decay, const at::Tensor *divisor, const at::Tensor *skip) {
  return guarded([&] {
    const auto part = [&](size_t i) { return list(tensors + i * count, count); };
    at::_fused_adamw_(part(0), part(1), part(2), part(3), {}, part(4), *rate, beta1, beta2, decay,
                      1e-8, false, false, *divisor, *skip);
  });
}

// Sums a dense tensor over a process group's ranks, or gives them all rank 0's. With no `seconds` it waits as
// long as the group was told to.
const char *chessmarro_share(const char *group, const at::Tensor *tensor, bool sums, double seconds) {
  return guarded([&] {
    std::vector<at::Tensor> one{*tensor};
    c10d::AllreduceOptions sum;
    c10d::BroadcastOptions copy;
    if (seconds > 0) sum.timeout = copy.timeout = std::chrono::milliseconds(int64_t(1000 * seconds));
    const auto ranks = c10d::resolve_process_group(group);
    (sums ? ranks->allreduce(one, sum) : ranks->broadcast(one, copy))->wait();
  });
}
}
