#include "routes.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

namespace vpsg {
namespace {

constexpr int kSpareText = 128;  // tokens a route, so that a longer target seldom needs a new context

double logSumExp(const float* logits, int count) {
  const float top = *std::max_element(logits, logits + count);
  double sum = 0;
  for (int i = 0; i < count; i++) sum += std::exp(logits[i] - top);
  return top + std::log(sum);
}

}  // namespace

Routes::Routes(const Settings& settings, llama_model* model, ggml_backend_dev_t device, StopFlag& stop)
    : context_(settings, model, device, stop), vocabularySize_(llama_vocab_n_tokens(llama_model_get_vocab(model))) {
  // Builds the graph once, so that a model that cannot run fails the load and not a later call.
  try {
    reset(1, INT_MAX);
  } catch (const Error& error) {
    throw Error(error.code, settings.model + " cannot be run. " + error.what());
  }
}

void Routes::reset(int least, int most) {
  resident_.clear();
  room_ = 0;
  context_.reset(least, most);
}

Route Routes::readText(const Tokens& tokens) {
  const int length = static_cast<int>(tokens.size());
  require(length > 0, "text before the image");
  requireKnown(tokens);
  reset(length, INT_MAX);
  std::vector<Input> inputs;
  for (int i = 0; i < length; i++) inputs.push_back({0, {i}, tokens[i]});
  context_.feed(inputs);
  return {++serials_, length, length, context_.save(0)};
}

Route Routes::readImage(const Route& before, const Embeddings& image, const Permutation& permutation) {
  const int cells = image.grid.cells();
  require(image.grid.isPermutedBy(permutation), "a permutation of the image's cells");
  reset(before.cells + cells, INT_MAX);
  context_.restore(0, before.cache);

  std::vector<Input> inputs;
  for (const Position& position : imagePositions(image.grid, before.position, permutation)) {
    inputs.push_back({0, position, 0, image.values.as<float>() + inputs.size() * image.width});
  }
  context_.feed(inputs);
  return {++serials_, before.cells + cells, before.position + image.grid.span(), context_.save(0)};
}

void Routes::start(const std::vector<const Route*>& routes, int answers, int room) {
  require(!routes.empty() && answers > 0 && routes.size() * answers <= kMostSequences, "1 to 64 sequences");
  const int count = static_cast<int>(routes.size());
  const llama_pos position = routes[0]->position;
  std::vector<uint64_t> serials;
  int cells = 0;
  for (const Route* route : routes) {
    require(route->position == position, "routes of one image");
    serials.push_back(route->serial);
    cells += route->cells + room;
  }

  if (serials == resident_ && cells <= context_.cells()) {
    llama_memory_seq_rm(context_.memory(), -1, position, -1);
    for (int fork = count; fork < kMostSequences; fork++) llama_memory_seq_rm(context_.memory(), fork, -1, -1);
  } else {
    cells += count * kSpareText;
    reset(cells, 8 * cells);  // lazy guidance goes to and fro between one route and several
    for (int i = 0; i < count; i++) context_.restore(i, routes[i]->cache);
    resident_ = serials;
  }
  for (int fork = count; fork < count * answers; fork++)
    llama_memory_seq_cp(context_.memory(), fork % count, fork, -1, -1);
  positions_.assign(answers, position);
  firstPosition_ = position;
  room_ = room;
}

void Routes::fork(int parent, int answer) {
  const int answers = static_cast<int>(positions_.size());
  require(!resident_.empty() && parent >= 0 && parent < answer && answer < answers, "an earlier answer to fork");
  require(positions_[answer] == firstPosition_, "an answer that has been fed nothing");
  const int count = static_cast<int>(resident_.size());
  for (int route = 0; route < count; route++) {
    llama_memory_seq_cp(context_.memory(), parent * count + route, answer * count + route, -1, -1);
  }
  positions_[answer] = positions_[parent];
}

std::vector<float> Routes::advance(const std::vector<Tokens>& tokens, const Tokens& wanted) {
  int length = 0;
  for (const Tokens& each : tokens) {
    requireKnown(each);
    length += static_cast<int>(each.size());
  }
  requireKnown(wanted);
  require(length > 0 && length <= room_ && tokens.size() == positions_.size(),
          "started answers with room for the tokens");

  const int count = static_cast<int>(resident_.size());
  std::vector<Input> inputs;
  for (int answer = 0; answer < static_cast<int>(tokens.size()); answer++) {
    const int size = static_cast<int>(tokens[answer].size());
    for (int route = 0; route < count; route++) {
      for (int i = 0; i < size; i++) {
        inputs.push_back({answer * count + route, {positions_[answer] + i}, tokens[answer][i], nullptr, i + 1 == size});
      }
    }
    positions_[answer] += size;
  }

  // Both stay cleared if anything below throws.
  const int room = std::exchange(room_, 0);
  std::vector<uint64_t> resident = std::exchange(resident_, {});
  std::vector<float> logProbs;
  context_.feed(inputs, count * tokens.size(), [&](const float* logits) {
    const double total = logSumExp(logits, vocabularySize_);
    for (const llama_token token : wanted) logProbs.push_back(static_cast<float>(logits[token] - total));
  });
  if (!std::all_of(logProbs.begin(), logProbs.end(), [](float x) { return std::isfinite(x); })) {
    throw Error("NOT_FINITE",
                "The model yielded NaN or infinity. Its file is damaged, or it overflows on this device.");
  }
  room_ = room - length;
  resident_ = std::move(resident);
  return logProbs;
}

void Routes::requireKnown(const Tokens& tokens) const {
  const auto isKnown = [&](llama_token token) { return token >= 0 && token < vocabularySize_; };
  require(std::all_of(tokens.begin(), tokens.end(), isKnown), "tokens of the model's vocabulary");
}

}  // namespace vpsg
