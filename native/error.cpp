#include "error.h"

#include <cstdio>
#include <mutex>

#include "llama.h"
#include "mtmd.h"

namespace vpsg {
namespace {

constexpr size_t kLongestLog = 600;

thread_local std::string logged;
thread_local std::string* transcript = nullptr;
thread_local bool assertionsThrow = false;

void onLog(ggml_log_level level, const char* text, void*) {
  if (level == GGML_LOG_LEVEL_ERROR && logged.size() < kLongestLog) logged += text;
  if (transcript) *transcript += text;
}

// llama.cpp catches its own failed allocations, and tells of them only in its log. MSVC says "bad allocation".
bool tellsOfMemory(const std::string& log) {
  for (const char* words :
       {"failed to allocate", "unable to allocate", "insufficient memory", "out of memory", "bad_alloc",
        "bad allocation", "ErrorOutOfDeviceMemory", "ErrorOutOfHostMemory", "ErrorOutOfMemory"}) {
    if (log.find(words) != std::string::npos) return true;
  }
  return false;
}

// The first line is the cause; the rest are its callers giving up.
std::string firstLogged() {
  return logged.substr(0, logged.find('\n')).substr(0, kLongestLog);
}

// ggml_cuda_error logs its reason and then aborts with the bare words "CUDA error", so the log is told too.
void onAbort(const char* message) {
  // The message starts with the path of the source file on the machine that built it.
  std::string text = message;
  text.erase(0, text.find_last_of("/\\", text.find(": ")) + 1);
  if (!logged.empty()) text += " (" + firstLogged() + ")";
  if (assertionsThrow) throw std::runtime_error(text);
  std::fprintf(stderr, "%s\n", text.c_str());
}

}  // namespace

void require(bool condition, const char* what) {
  if (!condition) throw Error("ENGINE_FAILED", std::string("The engine needs ") + what + ".");
}

void throwIfStopped(const StopFlag& stop) {
  if (stop) throw Error("ENGINE_FAILED", "The job was stopped.");
}

void captureLogs() {
  logged.clear();  // An earlier job on this thread must not be given as the cause of an abort.
  static std::mutex turn;
  const std::lock_guard<std::mutex> lock(turn);
  // ggml's library outlives an addon that a worker has unloaded, so its hook alone does not tell.
  static bool captured = false;
  if (ggml_set_abort_callback(onAbort) == onAbort && captured) return;
  captured = true;
  llama_log_set(onLog, nullptr);
  mtmd_log_set(onLog, nullptr);
}

LoggedErrors::LoggedErrors() {
  logged.clear();
}

bool LoggedErrors::any() const {
  return !logged.empty();
}

std::string LoggedErrors::cause() const {
  return firstLogged();
}

void LoggedErrors::raise(const char* code, const std::string& what) const {
  if (tellsOfMemory(logged)) throw Error("OUT_OF_MEMORY", what + " (" + cause() + "). " + kOutOfMemory);
  throw Error(code, logged.empty() ? what + "." : what + " (" + cause() + ").");
}

Transcript::Transcript(std::string& lines) {
  transcript = &lines;
}

Transcript::~Transcript() {
  transcript = nullptr;
}

AssertionsThrow::AssertionsThrow() {
  assertionsThrow = true;
}

AssertionsThrow::~AssertionsThrow() {
  assertionsThrow = false;
}

}  // namespace vpsg
