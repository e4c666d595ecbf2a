// What tch lacks. A function that can fail returns null, or a message that stays valid until the
// thread's next failure. A tensor is tch's handle: a pointer to an at::Tensor.

#include <ATen/ATen.h>
#include <ATen/autocast_mode.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/record_function.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/function_hook.h>
#include <torch/csrc/distributed/c10d/GroupRegistry.hpp>
#include <torch/csrc/jit/api/module.h>

#include <atomic>
#include <sstream>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace {

using Tensors = const at::Tensor *const *;

template <typename Work> const char *guarded(Work work) noexcept {
  thread_local std::string message;
  try {
    work();
    return nullptr;
  } catch (const c10::Error &error) {
    message = error.what_without_backtrace();
  } catch (const std::exception &error) {
    message = error.what();
  } catch (...) {
    message = "an exception of unknown type";
  }
  return message.c_str();
}

std::vector<at::Tensor> list(Tensors tensors, size_t count) {
  std::vector<at::Tensor> copies;
  copies.reserve(count);
  for (size_t i = 0; i < count; ++i) copies.push_back(*tensors[i]);
  return copies;
}

// Sums each tensor over a process group's ranks, or gives them all rank 0's. With no `seconds` it waits
// as long as the group was told to.
c10::intrusive_ptr<c10d::Work> share(const char *group, const at::Tensor &tensor, bool sums, double seconds) {
  std::vector<at::Tensor> one{tensor};
  c10d::AllreduceOptions sum;
  c10d::BroadcastOptions copy;
  if (seconds > 0) sum.timeout = copy.timeout = std::chrono::milliseconds(int64_t(1000 * seconds));
  const auto ranks = c10d::resolve_process_group(group);
  return sums ? ranks->allreduce(one, sum) : ranks->broadcast(one, copy);
}

// A dense tensor's numbers, in the order that they lie in memory.
at::Tensor flat(const at::Tensor &tensor) { return tensor.as_strided({tensor.numel()}, {1}); }

// Calls back with a weight's gradient as soon as the backward pass has it.
struct GradientHook : torch::autograd::FunctionPreHook {
  std::function<void(const at::Tensor &)> call;
  explicit GradientHook(decltype(call) call) : call(std::move(call)) {}
  torch::autograd::variable_list operator()(const torch::autograd::variable_list &gradients) override {
    call(gradients[0]);
    return gradients;
  }
};

// A list's operation is one kernel only if its tensors have one type, so those in 16 bits go apart.
void store(const std::vector<at::Tensor> &found, Tensors places, bool adds) {
  const at::NoGradGuard no_gradients;
  for (const bool is_exact : {true, false}) {
    std::vector<at::Tensor> to, from;
    for (size_t i = 0; i < found.size(); ++i) {
      if ((found[i].scalar_type() == at::kFloat) != is_exact) continue;
      to.push_back(*places[i]);
      from.push_back(found[i]);
    }
    if (to.empty()) continue;
    adds ? at::_foreach_add_(to, from) : at::_foreach_copy_(to, from);
  }
}

// A GPU's backward pass runs on another thread, which inherits the callbacks that count.
std::atomic<uint64_t> outermost_operations, all_operations;
thread_local int operation_depth = 0;

bool is_operation(const at::RecordFunction &call) { return std::string_view(call.name()).substr(0, 6) == "aten::"; }

std::unique_ptr<at::ObserverContext> enter_operation(const at::RecordFunction &call) {
  if (is_operation(call)) {
    outermost_operations += operation_depth++ == 0;
    ++all_operations;
  }
  return nullptr;
}

void leave_operation(const at::RecordFunction &call, at::ObserverContext *) { operation_depth -= is_operation(call); }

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
#ifdef __GLIBC__
    // By default every step hands its activations back to the kernel and faults them in again.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    // With fast bins, each large allocation first sweeps up the small ones.
    mallopt(M_MXFAST, 0);
#endif
  });
}

const char *chessmarro_allow_tf32(bool allow) {
  return guarded([&] {
    at::globalContext().setAllowTF32CuDNN(allow);
    at::globalContext().setAllowTF32CuBLAS(allow);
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

// `tensors` holds two lists of `count`: the weights, and where their gradients go. Each bucket is the next
// `sizes` of them; with a `group` it is summed over the ranks once it is full. `is_lost` is set if that fails.
const char *chessmarro_backward(const at::Tensor *loss, const at::Tensor *scale, Tensors tensors, size_t count,
                                bool adds, Tensors buckets, const size_t *sizes, const char *group, bool *is_lost) {
  const auto failure = guarded([&] {
    std::vector<c10::intrusive_ptr<c10d::Work>> works;
    for (size_t bucket = 0, first = 0; first < count; first += sizes[bucket++]) {
      const auto found = std::make_shared<std::vector<at::Tensor>>(sizes[bucket]);
      const auto missing = std::make_shared<size_t>(sizes[bucket]);
      for (size_t i = 0; i < sizes[bucket]; ++i) {
        const auto take = [=, &works](const at::Tensor &gradient) {
          (*found)[i] = gradient;
          if (--*missing > 0) return;
          store(*found, tensors + count + first, adds);
          if (group) works.push_back(share(group, *buckets[bucket], true, 0));
        };
        torch::autograd::impl::add_hook(*tensors[first + i], std::make_unique<GradientHook>(take));
      }
    }
    torch::autograd::grad({*loss}, list(tensors, count), {*scale});
    *is_lost = true;
    for (const auto &work : works) work->wait();
  });
  for (size_t i = 0; i < count; ++i) torch::autograd::impl::clear_hooks(*tensors[i]);
  return failure;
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

// As `share`, in place. The tensors travel in buckets of about `bucket_bytes`, and each bucket is on its
// way while the next is packed.
const char *chessmarro_share(const char *group, Tensors tensors, size_t count, bool sums, size_t bucket_bytes,
                             double seconds) {
  return guarded([&] {
    const at::NoGradGuard no_gradients;
    struct Bucket {
      std::vector<at::Tensor> parts;
      std::vector<int64_t> sizes;
      at::Tensor packed;
      c10::intrusive_ptr<c10d::Work> work;
    };
    std::vector<Bucket> buckets;
    for (size_t next = 0; next < count;) {
      auto &bucket = buckets.emplace_back();
      for (size_t bytes = 0; next < count && bytes < bucket_bytes; bytes += tensors[next++]->nbytes()) {
        TORCH_CHECK(tensors[next]->is_non_overlapping_and_dense(), "only dense tensors can be shared");
        bucket.parts.push_back(flat(*tensors[next]));
        bucket.sizes.push_back(tensors[next]->numel());
      }
      bucket.packed = at::cat(bucket.parts);
      bucket.work = share(group, bucket.packed, sums, seconds);
    }
    for (const auto &bucket : buckets) {
      bucket.work->wait();
      at::_foreach_copy_(bucket.parts, bucket.packed.split_with_sizes(bucket.sizes));
    }
  });
}

const char *chessmarro_start_counting(uint64_t *callback) {
  return guarded([&] {
    outermost_operations = all_operations = 0;
    *callback = at::addThreadLocalCallback(at::RecordFunctionCallback(enter_operation, leave_operation));
  });
}

const char *chessmarro_stop_counting(uint64_t callback, uint64_t *outermost, uint64_t *all) {
  return guarded([&] {
    at::removeCallback(callback);
    *outermost = outermost_operations;
    *all = all_operations;
  });
}

// Compiles a module whose buffers are named c0, c1, ... and hands its file's bytes to `receive`.
const char *chessmarro_script(const char *source, Tensors buffers, size_t count, void *receiver,
                              void (*receive)(void *, const char *, size_t)) {
  return guarded([&] {
    torch::jit::Module module("__torch__.Chessmarro");
    module.register_attribute("training", c10::BoolType::get(), false);
    for (size_t i = 0; i < count; ++i) module.register_buffer("c" + std::to_string(i), *buffers[i]);
    module.define(source);
    std::ostringstream file;
    module.save(file);
    const auto bytes = file.str();
    receive(receiver, bytes.data(), bytes.size());
  });
}
}
