// How the engine fails: by exception, with llama.cpp's own reason, and never by printing.
#pragma once

#include <atomic>
#include <stdexcept>
#include <string>

namespace vpsg {

struct Error : std::runtime_error {
  Error(const char* code, const std::string& message) : std::runtime_error(message), code(code) {}
  const char* code;  // a VpsgErrorCode of lib/base/errors.ts
};

constexpr char kOutOfMemory[] =
    "The engine ran out of memory. Lower maxImageTokens, use fewer seeds, or take a smaller model.";

// Refuses a call that would trip an assertion or overrun a buffer further down.
void require(bool condition, const char* what);

// Set from any thread to end the running job early.
using StopFlag = std::atomic<bool>;
void throwIfStopped(const StopFlag& stop);
// A ggml_abort_callback.
inline bool isStopped(void* stop) {
  return *static_cast<StopFlag*>(stop);
}

// Takes over llama.cpp's log and abort hooks, which are global to the process. Each job does, because another copy of
// this version in node_modules shares the libraries and may have taken them since.
void captureLogs();

// Lives for one call into llama.cpp, and gathers the errors that the call logs on this thread.
class LoggedErrors {
 public:
  LoggedErrors();
  // Metal tells of a failed command buffer only in the log, and the call still reports success: see
  // ggml_metal_synchronize. So whoever has waited for a device asks this, besides looking at the status.
  bool any() const;
  std::string cause() const;
  // With OUT_OF_MEMORY in place of `code`, if that was the cause.
  [[noreturn]] void raise(const char* code, const std::string& what) const;
};

// While one lives, all that llama.cpp logs on this thread is added to `lines`.
class Transcript {
 public:
  explicit Transcript(std::string& lines);
  ~Transcript();
  Transcript(const Transcript&) = delete;
  Transcript& operator=(const Transcript&) = delete;
};

// While one lives, a failed GGML_ASSERT on this thread throws instead of ending the process. llama.cpp asserts on
// the contents of a damaged file. Only for loading: unwinding out of a threaded kernel would strand its other threads.
class AssertionsThrow {
 public:
  AssertionsThrow();
  ~AssertionsThrow();
  AssertionsThrow(const AssertionsThrow&) = delete;
  AssertionsThrow& operator=(const AssertionsThrow&) = delete;
};

}  // namespace vpsg
