// The N-API surface, typed in lib/addon/surface.ts. Every call but stop() and destroy() is a job off the main thread.
#include <napi.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <mutex>

#include "addon-arguments.h"
#include "addon-job.h"
#include "backends.h"
#include "engine.h"
#include "formats.h"
#include "probe.h"
#include "system.h"

namespace vpsg {
namespace {

int toId(Napi::Value value) {
  return toInt(value, 0, INT_MAX);
}

// The collector sees a locator as a few bytes, and would leave dropped ones to pile up unless it is told the rest.
class Ballast {
 public:
  explicit Ballast(Napi::Env env) : env_(env) {}
  ~Ballast() { set(0); }

  void set(size_t bytes) {
    // This much is reason enough to collect.
    const auto told = static_cast<int64_t>(std::min<size_t>(bytes, size_t{1} << 30));
    int64_t total = 0;
    if (told != told_) napi_adjust_external_memory(env_, told - told_, &total);
    told_ = told;
  }

 private:
  const napi_env env_;
  int64_t told_ = 0;
};

// Shared with running jobs, which may outlive the JavaScript object.
struct State {
  StopFlag stop{false};
  std::mutex turn;
  std::unique_ptr<Engine> engine;
  ggml_backend_traffic traffic{};
  std::atomic<size_t> bytes{0};  // the engine's, as of the last job

  Engine& loaded() {
    require(engine != nullptr, "a loaded model");
    return *engine;
  }
};

// ggml counts by thread, and each job may have another.
class Meter {
 public:
  explicit Meter(ggml_backend_traffic& total) : total_(total) {}
  ~Meter() {
    total_.to_device += ggml_backend_get_traffic().to_device - before_.to_device;
    total_.from_device += ggml_backend_get_traffic().from_device - before_.from_device;
  }

 private:
  ggml_backend_traffic& total_;
  const ggml_backend_traffic before_ = ggml_backend_get_traffic();
};

class EngineHandle : public Napi::ObjectWrap<EngineHandle> {
 public:
  using ObjectWrap::ObjectWrap;

  static Napi::Function define(Napi::Env env) {
    return DefineClass(env, "Engine",
                       {
                           InstanceMethod<&EngineHandle::load>("load"),
                           InstanceMethod<&EngineHandle::tokenize>("tokenize"),
                           InstanceMethod<&EngineHandle::added>("addedTokens"),
                           InstanceMethod<&EngineHandle::startingWith>("tokensStartingWith"),
                           InstanceMethod<&EngineHandle::spelling>("tokensSpelling"),
                           InstanceMethod<&EngineHandle::encode>("encode"),
                           InstanceMethod<&EngineHandle::reserve>("reserve"),
                           InstanceMethod<&EngineHandle::readText>("readText"),
                           InstanceMethod<&EngineHandle::readImage>("readImage"),
                           InstanceMethod<&EngineHandle::release>("release"),
                           InstanceMethod<&EngineHandle::start>("start"),
                           InstanceMethod<&EngineHandle::advance>("advance"),
                           InstanceMethod<&EngineHandle::counts>("counts"),
                           InstanceMethod<&EngineHandle::stop>("stop"),
                           InstanceMethod<&EngineHandle::unload>("unload"),
                           InstanceMethod<&EngineHandle::destroy>("destroy"),
                       });
  }

 private:
  template <typename Work>
  Napi::Value run(Work work, Napi::Value borrowed = {}) {
    state_->stop = false;
    const auto inTurn = [state = state_, work = std::move(work)] {
      const std::lock_guard<std::mutex> lock(state->turn);
      const Meter meter(state->traffic);
      auto result = work(*state);
      state->bytes = state->engine ? state->engine->bytes() : 0;
      return result;
    };
    return runJob(Env(), inTurn, borrowed, [state = state_, weak = std::weak_ptr(ballast_)] {
      if (const auto ballast = weak.lock()) ballast->set(state->bytes);
    });
  }

  Napi::Value load(const Napi::CallbackInfo& info) {
    const auto given = info[0].As<Napi::Object>();
    const Napi::Value limit = given["deviceCacheBytes"];
    const size_t deviceCacheBytes = limit.IsUndefined() ? SIZE_MAX : toInt(limit, 0, INT_MAX);
    const Napi::Value flash = given["flashAttention"];
    const Settings settings{toTexts(given["backends"]),
                            toText(given["model"]),
                            toText(given["projector"]),
                            toText(given["device"]),
                            toInt(given["threads"], 1, 512),
                            toInt(given["batchSize"], 1, kMostImageTokens),
                            given.Get("exactWeights").ToBoolean(),
                            deviceCacheBytes,
                            flash.IsUndefined() || flash.ToBoolean()};
    return run([settings](State& state) {
      state.engine = std::make_unique<Engine>(settings, state.stop);
      return std::monostate();
    });
  }

  Napi::Value tokenize(const Napi::CallbackInfo& info) {
    return run([text = toText(info[0])](State& state) { return tokenizePlain(state.loaded().vocabulary(), text); });
  }

  Napi::Value added(const Napi::CallbackInfo&) {
    return run([](State& state) { return addedTokens(state.loaded().vocabulary()); });
  }

  Napi::Value startingWith(const Napi::CallbackInfo& info) {
    return run(
        [prefix = toText(info[0])](State& state) { return tokensStartingWith(state.loaded().vocabulary(), prefix); });
  }

  Napi::Value spelling(const Napi::CallbackInfo& info) {
    return run([word = toText(info[0])](State& state) { return tokensSpelling(state.loaded().vocabulary(), word); });
  }

  Napi::Value encode(const Napi::CallbackInfo& info) {
    const int columns = toInt(info[2], 1, kMostImageTokens);
    const Grid grid{columns, toInt(info[3], 1, kMostImageTokens / columns)};
    const int cell = toInt(info[4], 1, 64);
    const Pixels view = toPixels(info[1], grid.columns * cell, grid.rows * cell, size_t{3} * grid.columns * cell);
    return run([id = toId(info[0]), view, grid, permutation = toInts(info[5])](
                   State& state) { return state.loaded().encode(id, view, grid, permutation); },
               info[1]);
  }

  Napi::Value reserve(const Napi::CallbackInfo& info) {
    return run([text = toInt(info[0], 0, 1 << 20), routes = toInt(info[1], 1, kMostSequences),
                image = toInt(info[2], 1, kMostImageTokens)](State& state) {
      state.loaded().reserve(text, routes, image);
      return std::monostate();
    });
  }

  Napi::Value readText(const Napi::CallbackInfo& info) {
    return run(
        [id = toId(info[0]), tokens = toInts(info[1])](State& state) { return state.loaded().readText(id, tokens); });
  }

  Napi::Value readImage(const Napi::CallbackInfo& info) {
    return run([ids = toInts(info[0]), text = toId(info[1]), earlier = toInts(info[2]), images = toInts(info[3]),
                permutations = toIntLists(info[4])](State& state) {
      return state.loaded().readImage(ids, text, earlier, images, permutations);
    });
  }

  Napi::Value release(const Napi::CallbackInfo& info) {
    return run([ids = toInts(info[0])](State& state) {
      for (const int id : ids) state.loaded().release(id);
      return std::monostate();
    });
  }

  Napi::Value start(const Napi::CallbackInfo& info) {
    const int answers = toInt(info[1], 1, kMostSequences);
    return run([routes = toInts(info[0]), answers, room = toInt(info[2], 0, 1 << 20)](State& state) {
      state.loaded().start(routes, answers, room);
      return std::monostate();
    });
  }

  Napi::Value advance(const Napi::CallbackInfo& info) {
    return run([tokens = toIntLists(info[0]), wanted = toInts(info[1]), parents = toInts(info[2])](State& state) {
      for (int answer = 0; answer < static_cast<int>(parents.size()); answer++) {
        if (parents[answer] != answer) state.loaded().fork(parents[answer], answer);
      }
      return state.loaded().advance(tokens, wanted);
    });
  }

  Napi::Value counts(const Napi::CallbackInfo&) {
    return run([](State& state) {
      const Context& context = state.loaded().context();
      return std::map<std::string, double>{{"bytesToDevice", static_cast<double>(state.traffic.to_device)},
                                           {"bytesFromDevice", static_cast<double>(state.traffic.from_device)},
                                           {"rebuilds", static_cast<double>(context.rebuilds())},
                                           {"decodes", static_cast<double>(context.decodes())}};
    });
  }

  void stop(const Napi::CallbackInfo&) { state_->stop = true; }

  Napi::Value unload(const Napi::CallbackInfo&) {
    return run([](State& state) {
      state.engine.reset();
      return std::monostate();
    });
  }

  void destroy(const Napi::CallbackInfo&) {
    state_->stop = true;
    const std::lock_guard<std::mutex> lock(state_->turn);
    state_->engine.reset();
  }

  const std::shared_ptr<State> state_ = std::make_shared<State>();
  const std::shared_ptr<Ballast> ballast_ = std::make_shared<Ballast>(Env());
};

Napi::Value resizeJob(const Napi::CallbackInfo& info) {
  const auto side = [&](size_t i) { return toInt(info[i], 1, kLongestSide); };
  const Pixels source = toPixels(info[0], side(1), side(2), toInt(info[3], 3, INT_MAX));
  return runJob(
      info.Env(), [source, width = side(4), height = side(5)] { return resize(source, width, height); }, info[0]);
}

Napi::Value convertJob(const Napi::CallbackInfo& info) {
  const auto given = info[4].As<Napi::Object>();
  const PixelFormat format{toInt(given["channels"], 3, 4), given.Get("blueFirst").ToBoolean(),
                           given.Get("alpha").ToBoolean(), given.Get("premultiplied").ToBoolean()};
  const auto side = [&](size_t i) { return toInt(info[i], 1, kLongestSide); };
  const Pixels rows = toPixels(info[0], side(1), side(2), toInt(info[3], 3, INT_MAX), format.channels);
  const auto convert = [rows, format] {
    convertToRgb(const_cast<uint8_t*>(rows.data), rows.width, rows.height, rows.stride, format);
    return std::monostate();
  };
  return runJob(info.Env(), convert, info[0]);
}

Napi::Value ggufHeaderJob(const Napi::CallbackInfo& info) {
  return runJob(info.Env(), [path = toText(info[0])] { return readGgufHeader(path); });
}

Napi::Value cpuFeaturesJob(const Napi::CallbackInfo& info) {
  return runJob(info.Env(), [folders = toTexts(info[0])] {
    loadCpuBackend(folders);
    return cpuFeatures();
  });
}

Napi::Value devicesJob(const Napi::CallbackInfo& info) {
  return runJob(info.Env(), [folders = toTexts(info[0])] {
    loadAllBackends(folders);
    return reportDevices();
  });
}

Napi::Value probeJob(const Napi::CallbackInfo& info) {
  return runJob(info.Env(), [folders = toTexts(info[0]), id = toText(info[1]), index = toId(info[2])] {
    loadAllBackends(folders);
    return compareWithCpu(findDevice(id), index);
  });
}

Napi::Object init(Napi::Env env, Napi::Object exports) {
  exports.Set("Engine", EngineHandle::define(env));
  exports.Set("resize", Napi::Function::New(env, resizeJob));
  exports.Set("readGgufHeader", Napi::Function::New(env, ggufHeaderJob));
  exports.Set("cpuFeatures", Napi::Function::New(env, cpuFeaturesJob));
  exports.Set("devices", Napi::Function::New(env, devicesJob));
  exports.Set("compareWithCpu", Napi::Function::New(env, probeJob));
  exports.Set("convertToRgb", Napi::Function::New(env, convertJob));
  exports.Set("physicalCores", physicalCores());
  return exports;
}

}  // namespace

NODE_API_MODULE(vpsg, init)

}  // namespace vpsg
