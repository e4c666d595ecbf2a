// What the parts of the bridge share. A function that can fail returns null, or a message that stays valid
// until the thread's next failure. A tensor is tch's handle: a pointer to an at::Tensor.

#pragma once

#include <c10/util/Exception.h>
#include <dlfcn.h>

#include <string>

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

// A function of a library that is already loaded. Linking to CUDA's by name would keep the program from
// starting beside a CPU build of PyTorch, or with no driver.
template <typename Signature> Signature *function_in(const char *library, const char *name) {
  void *loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void *found = loaded ? dlsym(loaded, name) : nullptr;
  if (!found) throw std::runtime_error(std::string(library) + " has no " + name);
  return reinterpret_cast<Signature *>(found);
}

inline constexpr const char *TORCH_CUDA = "libtorch_cuda.so";
