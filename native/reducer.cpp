#include "reducer.h"

#include <cmath>

#include "store.h"

namespace vpsg {

std::vector<float> Reducer::logProbs(const ggml_tensor* given, const Tokens& wanted) {
  const ggml_context_ptr owner = tensorContext(GraphRunner::kMaxTensors);
  ggml_context* context = owner.get();
  const int64_t rows = given->ne[1];
  const int64_t count = wanted.size();
  ggml_tensor* logits = Span::of(given).asMatrix(context, GGML_TYPE_F32, rows);

  // ggml has no log-softmax, and an unlikely token's probability underflows. But a logit less the logarithm of its
  // probability is the same for every token, so its mean by probability gives that from the likely ones.
  ggml_tensor* probabilities = ggml_soft_max(context, logits);
  ggml_tensor* logs = ggml_log(context, ggml_scale_bias(context, probabilities, 1, 1e-30f));
  ggml_tensor* total = ggml_sum_rows(context, ggml_mul(context, ggml_sub(context, logits, logs), probabilities));
  total = ggml_div(context, total, ggml_sum_rows(context, probabilities));
  // Else a result of one column is put over it, and ggml reuses that plan for results of more.
  ggml_set_output(total);

  ggml_tensor* ids = ggml_new_tensor_2d(context, GGML_TYPE_I32, count, rows);
  ggml_set_input(ids);
  ggml_tensor* picked = ggml_get_rows(context, ggml_reshape_3d(context, logits, 1, logits->ne[0], rows), ids);
  return runner_.compute(context, ggml_sub(context, ggml_reshape_2d(context, picked, count, rows), total), [&] {
    for (int64_t row = 0; row < rows; row++) ggml_backend_tensor_set(ids, wanted.data(), row * ids->nb[1], ids->nb[1]);
  });
}

bool Reducer::isFinite(const ggml_tensor* given) {
  const ggml_context_ptr owner = tensorContext(GraphRunner::kMaxTensors);
  ggml_context* context = owner.get();
  ggml_tensor* sums = ggml_sum_rows(context, Span::of(given).asMatrix(context, GGML_TYPE_F32, ggml_nrows(given)));
  ggml_tensor* total = ggml_sum_rows(context, ggml_reshape_1d(context, sums, sums->ne[1]));
  return std::isfinite(runner_.compute(context, total)[0]);
}

}  // namespace vpsg
