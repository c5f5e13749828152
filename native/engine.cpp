#include "engine.h"

#include "backends.h"

namespace vpsg {
namespace {

ggml_backend_dev_t deviceFor(const Settings& settings) {
  loadBackends(settings.backends);
  return chooseDevice(settings.device);
}

llama_model_ptr loadModel(const std::string& path, ggml_backend_dev_t device, StopFlag& stop) {
  ggml_backend_dev_t gpus[] = {isCpu(device) ? nullptr : device, nullptr};
  llama_model_params params = llama_model_default_params();
  params.devices = gpus;
  params.n_gpu_layers = isCpu(device) ? 0 : -1;
  params.progress_callback = [](float, void* flag) { return !*static_cast<StopFlag*>(flag); };
  params.progress_callback_user_data = &stop;

  const LoggedErrors errors;
  llama_model_ptr model(llama_model_load_from_file(path.c_str(), params));
  if (!model) errors.raise("MODEL_INVALID", path + " cannot be loaded");
  return model;
}

}  // namespace

// The temporary guard lives until the other constructor has returned.
Engine::Engine(const Settings& settings, StopFlag& stop)
    : Engine(settings, stop, deviceFor(settings), AssertionsThrow()) {}

Engine::Engine(const Settings& settings, StopFlag& stop, ggml_backend_dev_t device, const AssertionsThrow&)
    : model_(loadModel(settings.model, device, stop)),
      encoder_(settings, model_.get(), device, stop),
      routes_(settings, model_.get(), device, stop) {
  // Builds the decoder's graph once, so that a model that cannot run fails here and not in a later call.
  try {
    routes_.reserve(1, 1);
  } catch (const Error& error) {
    throw Error(error.code, settings.model + " cannot be run. " + error.what());
  }
}

void Engine::encode(const Pixels& view, Grid grid) {
  image_ = {};
  image_ = encoder_.encode(view, grid);
}

void Engine::start(const Tokens& prefix, const std::vector<Permutation>& permutations, int room) {
  routes_.start(prefix, image_, permutations, room);
}

}  // namespace vpsg
