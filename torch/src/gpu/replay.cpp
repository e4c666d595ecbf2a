// CUDA graphs. libtorch's header for them needs CUDA's own, so its class is reached by its members' names.

#include "../bridge.h"

#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

namespace {

c10::Stream current_stream(c10::Device device) { return c10::impl::VirtualGuardImpl(c10::kCUDA).getStream(device); }

// The default stream cannot be captured. Each thread keeps one other, since cuBLAS holds memory for each.
c10::Stream side_stream(c10::Device device) {
  thread_local std::optional<c10::Stream> stream;
  if (!stream || stream->device() != device) {
    stream = c10::impl::VirtualGuardImpl(c10::kCUDA).getStreamFromGlobalPool(device);
  }
  return *stream;
}

struct Graph {
  // An at::cuda::CUDAGraph, which is far smaller than this and has no virtual members.
  alignas(16) char object[4096];
  c10::Device device;
  // The ends of the last two replays.
  c10::Event ends[2] = {c10::Event(c10::kCUDA), c10::Event(c10::kCUDA)};
  size_t replays = 0;

  template <typename... Arguments> void call(const char *member, Arguments... arguments) {
    function_in<void(void *, Arguments...)>(TORCH_CUDA, member)(object, arguments...);
  }

  explicit Graph(c10::Device device) : device(device) { call("_ZN2at4cuda9CUDAGraphC1Eb", false); }

  ~Graph() {
    guarded([&] { current_stream(device).synchronize(); });
    call("_ZN2at4cuda9CUDAGraphD1Ev");
  }

  // In the default mode no thread could pin memory meanwhile, as the loader's do.
  void begin() {
    constexpr int THREAD_LOCAL = 1;
    call("_ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode", c10::MempoolId_t(), THREAD_LOCAL);
  }

  void end() { call("_ZN2at4cuda9CUDAGraph11capture_endEv"); }

  // Launching takes next to no time, so the host could queue seconds of work, and then read a clock that says
  // nothing of it. It may be two replays ahead.
  void replay() {
    static const auto launch = function_in<void(void *)>(TORCH_CUDA, "_ZN2at4cuda9CUDAGraph6replayEv");
    auto &end = ends[replays++ % 2];
    if (end.was_marked_for_recording()) end.synchronize();
    launch(object);
    end.record(current_stream(device));
  }
};

} // namespace

extern "C" {

// Calls `work` on the side stream. With a `captured`, its launches go into a new graph there, and do not run.
const char *chessmarro_on_side_stream(int gpu, void (*work)(void *), void *context, void **captured) {
  return guarded([&] {
    const c10::Device device(c10::kCUDA, gpu);
    current_stream(device).synchronize();
    // Neither another stream nor a graph can use what is cached.
    c10::getDeviceAllocator(c10::kCUDA)->emptyCache();
    const c10::StreamGuard guard(side_stream(device));
    if (!captured) {
      work(context);
      return current_stream(device).synchronize();
    }
    auto graph = std::make_unique<Graph>(device);
    graph->begin();
    work(context);
    graph->end();
    *captured = graph.release();
  });
}

const char *chessmarro_replay(Graph *graph) {
  return guarded([&] { graph->replay(); });
}

void chessmarro_drop_graph(Graph *graph) { delete graph; }
}
