#include "routes.h"

#include <algorithm>
#include <set>
#include <utility>

#include "scratch.h"

namespace vpsg {
namespace {

// A read asks for one log-probability, to learn that it has left no NaN for the cache to keep.
const Tokens kAnyToken{0};

}  // namespace

Routes::Routes(const Settings& settings, llama_model* model, ggml_backend_dev_t device, Store& store, Reducer& reducer,
               StopFlag& stop)
    : device_(device),
      store_(store),
      context_(settings, model, device, reducer, stop),
      sizer_(context_, device),
      residents_(context_, store),
      vocabularySize_(llama_vocab_n_tokens(llama_model_get_vocab(model))) {
  // Builds the graph once, so that a model that cannot run fails the load and not a later call.
  try {
    context_.rebuild(sizer_.least());
  } catch (const Error& error) {
    throw Error(error.code, settings.model + " cannot be run. " + error.what());
  }
}

void Routes::arrange(const PrefixPtr& text, const std::vector<PrefixPtr>& routes, int64_t more, int count,
                     int answers) {
  count_ = room_ = 0;
  int64_t needed = (text ? text->cells : 0) + more;
  for (const PrefixPtr& route : routes) {
    require(route->text == text && route->position == routes[0]->position, "routes of one text and image");
    needed += route->cells;
  }
  require(std::set(routes.begin(), routes.end()).size() == routes.size(), "routes that differ");
  residents_.arrange(text, routes, sizer_.resized(needed, count, count * std::max(answers, 1), answers > 0));
  // The context has had its buffers since it was built.
  requireScratch(device_, store_, static_cast<int>(std::min<int64_t>(more, context_.batchSize())), [] { return true; });
}

void Routes::reserve(int textCells, int routes, int imageCells) {
  const int64_t needed = textCells + int64_t{routes} * imageCells;
  const Capacity now = context_.capacity();
  if (needed > now.cells || routes > now.sequences) arrange(nullptr, {}, needed, routes);
}

PrefixPtr Routes::readText(const Tokens& tokens) {
  const int length = static_cast<int>(tokens.size());
  require(length > 0, "text before the image");
  requireKnown(tokens);
  arrange(nullptr, {}, length, 1);
  std::vector<Input> inputs;
  for (int i = 0; i < length; i++) inputs.push_back({context_.textSequence(), {i}, tokens[i], i + 1 == length});
  const auto text = std::make_shared<Prefix>(Prefix{nullptr, length, length, {}});
  residents_.feed(inputs, kAnyToken);
  residents_.add(text);
  return text;
}

std::vector<PrefixPtr> Routes::readImage(const PrefixPtr& text, const std::vector<PrefixPtr>& earlier,
                                         const std::vector<Reading>& readings) {
  const size_t count = earlier.size() + readings.size();
  require(!text->text && !readings.empty() && count <= kMostSequences, "a text, and 1 to 64 routes");
  const Grid grid = readings[0].image->grid;
  const int cells = grid.cells();
  const llama_pos end = text->position + grid.span();
  require(earlier.empty() || earlier[0]->position == end, "routes of one image");
  for (const auto& [image, permutation] : readings) {
    require(image->grid.columns == grid.columns && image->grid.rows == grid.rows, "images of one size");
    require(grid.isPermutedBy(permutation), "a permutation of the image's cells");
  }
  // Recurrent routes are restored before they answer, so those that were read earlier need not be here now.
  const std::vector<PrefixPtr> beside = context_.isRecurrent() ? std::vector<PrefixPtr>() : earlier;
  arrange(text, beside, readings.size() * cells, static_cast<int>(count));

  std::vector<PrefixPtr> routes;
  std::vector<Input> inputs;
  for (size_t i = 0; i < readings.size(); i++) {
    const auto& [image, permutation] = readings[i];
    const int sequence = static_cast<int>(beside.size() + i);
    residents_.copy(context_.textSequence(), sequence);
    const std::vector<Position> positions = imagePositions(grid, text->position, permutation);
    for (int row = 0; row < cells; row++) inputs.push_back({sequence, positions[row], row, row + 1 == cells});

    const bool nextJoins = i + 1 < readings.size() && readings[i + 1].image == image &&
                           static_cast<int>(inputs.size()) + cells <= context_.batchSize();
    if (nextJoins) continue;
    const ggml_context_ptr tensors = tensorContext(1);
    residents_.feed(inputs, kAnyToken, 1, image->values->span().asMatrix(tensors.get(), GGML_TYPE_F32, cells));
    inputs.clear();
    while (routes.size() <= i) residents_.add(routes.emplace_back(new Prefix{text, cells, end, {}}));
  }
  return routes;
}

void Routes::start(const std::vector<PrefixPtr>& routes, int answers, int room) {
  require(!routes.empty() && answers > 0 && routes.size() * answers <= kMostSequences, "1 to 64 sequences");
  require(routes[0]->text != nullptr, "routes that have read an image");
  const int count = static_cast<int>(routes.size());
  arrange(routes[0]->text, routes, int64_t{count} * room, count, answers);
  for (int fork = count; fork < count * answers; fork++) residents_.copy(fork % count, fork);
  firstPosition_ = routes[0]->position;
  positions_.assign(answers, firstPosition_);
  count_ = count;
  room_ = room;
}

void Routes::fork(int parent, int answer) {
  const int answers = static_cast<int>(positions_.size());
  require(count_ > 0 && parent >= 0 && parent < answer && answer < answers, "an earlier answer to fork");
  require(positions_[answer] == firstPosition_, "an answer that has been fed nothing");
  for (int route = 0; route < count_; route++) residents_.copy(parent * count_ + route, answer * count_ + route);
  positions_[answer] = positions_[parent];
}

std::vector<float> Routes::advance(const std::vector<Tokens>& tokens, const Tokens& wanted) {
  int length = 0;
  for (const Tokens& each : tokens) {
    requireKnown(each);
    length += static_cast<int>(each.size());
  }
  requireKnown(wanted);
  require(!wanted.empty(), "a token to score");
  require(length > 0 && length <= room_ && tokens.size() == positions_.size(),
          "started answers with room for the tokens");

  std::vector<Input> inputs;
  for (int answer = 0; answer < static_cast<int>(tokens.size()); answer++) {
    const int size = static_cast<int>(tokens[answer].size());
    for (int route = 0; route < count_; route++) {
      for (int i = 0; i < size; i++) {
        inputs.push_back({answer * count_ + route, {positions_[answer] + i}, tokens[answer][i], i + 1 == size});
      }
    }
    positions_[answer] += size;
  }

  // Both stay cleared if the feed throws.
  const int room = std::exchange(room_, 0);
  const int count = std::exchange(count_, 0);
  std::vector<float> logProbs = residents_.feed(inputs, wanted, count * tokens.size());
  room_ = room - length;
  count_ = count;
  return logProbs;
}

void Routes::requireKnown(const Tokens& tokens) const {
  const auto isKnown = [&](llama_token token) { return token >= 0 && token < vocabularySize_; };
  require(std::all_of(tokens.begin(), tokens.end(), isKnown), "tokens of the model's vocabulary");
}

}  // namespace vpsg
