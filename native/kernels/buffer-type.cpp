// Offers the kernels to ggml's CPU back end as an extra buffer type. Matrices loaded into it are packed. ggml also asks
// about every other node of a graph, which is how the kernels take attention, norms and the like.
#include <algorithm>
#include <memory>

#include "ggml-cpu.h"
#include "ggml-impl.h"
#include "kernels.h"
#include "traits.h"

ggml_backend_buffer_type_t ggml_backend_cpu_outside_buffer_type();
extern "C" int ggml_cpu_outside_compute(const ggml_cgraph*, int, const ggml_compute_params*, const ggml_cplan*);

namespace vpsg {
namespace {

constexpr size_t kAlignment = 64;

const Format& formatOf(const ggml_tensor* matrix) {
  return matrix->type == GGML_TYPE_Q4_K ? kNibbles : kRotatedBytes;
}

bool isPacked(const ggml_tensor* tensor) {
  return tensor && tensor->buffer && tensor->buffer->buft == ggml_backend_cpu_outside_buffer_type();
}

const Kernel* kernelFor(const ggml_tensor* op) {
  if (ggml_is_empty(op)) return nullptr;  // the last layer of a batch that wants no logits
  if (isPacked(op->src[0])) return &formatOf(op->src[0]).product;
  // Another buffer type's matrix has a layout of its own.
  if (op->src[0] && op->src[0]->extra) return nullptr;
  for (const Kernel* kernel :
       {&kShortAttention, &kAttention, &kFloatProduct, &kNorm, &kDeltaNet, &kConvolution, &kConvolutionInput}) {
    if (kernel->suits(op)) return kernel;
  }
  return nullptr;
}

class Kernels : public ggml::cpu::extra_buffer_type, public ggml::cpu::tensor_traits {
  // llama.cpp asks before it loads a weight, and gets a yes for quantised ones: who chose a float model keeps it.
  bool supports_op(ggml_backend_dev_t, const ggml_tensor* op) override {
    const ggml_tensor* matrix = op->src[0];
    if (!isPacked(matrix) || !formatOf(matrix).product.suits(op)) return false;
    if (op->src[1]->buffer && !ggml_backend_buffer_is_host(op->src[1]->buffer)) return false;
    // A byte a weight would double the size of a model of fewer bits.
    const bool worthIt = matrix->type == GGML_TYPE_Q4_K || matrix->type == GGML_TYPE_Q5_K ||
                         matrix->type == GGML_TYPE_Q6_K || matrix->type == GGML_TYPE_Q8_0;
    return worthIt || matrix->data != nullptr;
  }

  tensor_traits* get_tensor_traits(const ggml_tensor* op) override { return kernelFor(op) ? this : nullptr; }

  bool work_size(int threads, const ggml_tensor* op, size_t& size) override {
    const Plan plan = kernelFor(op)->plan(op, threads);
    size = kAlignment + GGML_PAD(plan.sharedBytes, kAlignment) + threads * GGML_PAD(plan.scratchBytes, kAlignment);
    return true;
  }

  bool compute_forward(ggml_compute_params*, ggml_tensor*) override { return false; }  // see ggml_cpu_outside_compute
};

ggml_backend_buffer_t allocate(ggml_backend_buffer_type_t type, size_t size) {
  ggml_backend_buffer_t buffer = ggml_backend_buft_alloc_buffer(ggml_backend_cpu_buffer_type(), size);
  if (!buffer) return nullptr;
  buffer->buft = type;
  buffer->iface.set_tensor = [](ggml_backend_buffer_t, ggml_tensor* matrix, const void* data, size_t at, size_t bytes) {
    GGML_ASSERT(at == 0 && bytes == ggml_nbytes(matrix));
    formatOf(matrix).pack(matrix, data);
  };
  buffer->iface.get_tensor = nullptr;
  buffer->iface.cpy_tensor = nullptr;
  return buffer;
}

ggml_backend_buffer_type describe() {
  ggml_backend_buffer_type type{};
  type.iface.get_name = [](ggml_backend_buffer_type_t) { return "VPSG"; };
  type.iface.alloc_buffer = allocate;
  type.iface.get_alignment = [](ggml_backend_buffer_type_t) { return kAlignment; };
  // ggml insists on room for the published size.
  type.iface.get_alloc_size = [](ggml_backend_buffer_type_t, const ggml_tensor* matrix) {
    return std::max(formatOf(matrix).bytes(matrix), ggml_nbytes(matrix));
  };
  type.device = ggml_backend_reg_dev_get(ggml_backend_cpu_reg(), 0);
  static Kernels kernels;
  type.context = static_cast<ggml::cpu::extra_buffer_type*>(&kernels);
  return type;
}

}  // namespace
}  // namespace vpsg

// Made on first use: ggml loads every variant to score it, and code that ran then might not suit the processor.
ggml_backend_buffer_type_t ggml_backend_cpu_outside_buffer_type() {
  static ggml_backend_buffer_type type = vpsg::describe();
  return &type;
}

// Each thread of the team calls this. Returns how many nodes it did, from `index` on.
int ggml_cpu_outside_compute(const ggml_cgraph* graph, int index, const ggml_compute_params* team,
                             const ggml_cplan* orders) {
  using namespace vpsg;
  const ggml_tensor* op = graph->nodes[index];
  const Kernel* kernel = kernelFor(op);
  // use_ref is for tests, which compare these kernels with ggml's.
  if (!kernel || (team->use_ref && !isPacked(op->src[0]))) return 0;
  Plan plan = kernel->plan(op, team->nth);
  if (kernel->ends) plan.ending = endingAfter(graph, index);
  char* shared = reinterpret_cast<char*>(GGML_PAD(reinterpret_cast<uintptr_t>(team->wdata), kAlignment));
  char* scratch = shared + GGML_PAD(plan.sharedBytes, kAlignment) + team->ith * GGML_PAD(plan.scratchBytes, kAlignment);

  // ggml asks only between nodes, and one attention over a large view takes seconds.
  const auto goOn = [&] { return !orders->abort_callback || !orders->abort_callback(orders->abort_callback_data); };
  for (int i = team->ith; i < plan.preparations && goOn(); i += team->nth) kernel->prepare(op, i, shared);
  if (team->ith == 0) ggml_threadpool_chunk_set(team->threadpool, team->nth);
  ggml_barrier(team->threadpool);
  // Taken as threads come free, since cores may differ in speed.
  for (int task = team->ith; task < plan.tasks && goOn(); task = ggml_threadpool_chunk_add(team->threadpool, 1)) {
    kernel->run(op, plan, task, shared, scratch);
  }
  return 1 + plan.ending.nodes;
}
