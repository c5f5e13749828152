#include "error.h"

#include <cstdio>
#include <mutex>

#include "llama.h"
#include "mtmd.h"

namespace vpsg {
namespace {

constexpr size_t kLongestLog = 600;

thread_local std::string logged;
thread_local bool assertionsThrow = false;

void onLog(ggml_log_level level, const char* text, void*) {
  if (level == GGML_LOG_LEVEL_ERROR && logged.size() < kLongestLog) logged += text;
}

void onAbort(const char* message) {
  if (assertionsThrow) {
    // The message starts with the path of the source file on the machine that built it.
    const std::string text = message;
    throw std::runtime_error(text.substr(text.find_last_of("/\\", text.find(": ")) + 1));
  }
  std::fprintf(stderr, "%s\n", message);
}

}  // namespace

void require(bool condition, const char* what) {
  if (!condition) throw Error("ENGINE_FAILED", std::string("The engine needs ") + what + ".");
}

void throwIfStopped(const StopFlag& stop) {
  if (stop) throw Error("ENGINE_FAILED", "The job was stopped.");
}

void captureLogs() {
  static std::once_flag once;
  std::call_once(once, [] {
    llama_log_set(onLog, nullptr);
    mtmd_log_set(onLog, nullptr);
    ggml_set_abort_callback(onAbort);
  });
}

LoggedErrors::LoggedErrors() {
  logged.clear();
}

// The first line is the cause; the rest are its callers giving up.
std::string LoggedErrors::cause() const {
  return logged.substr(0, logged.find('\n')).substr(0, kLongestLog);
}

void LoggedErrors::raise(const char* code, const std::string& what) const {
  throw Error(code, logged.empty() ? what + "." : what + " (" + cause() + ").");
}

AssertionsThrow::AssertionsThrow() {
  assertionsThrow = true;
}

AssertionsThrow::~AssertionsThrow() {
  assertionsThrow = false;
}

}  // namespace vpsg
