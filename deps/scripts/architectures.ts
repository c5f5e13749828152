/**
 * A release has machine code for RTX 30, 40 and 50 and for the H100 and H200. The other cards from GTX 10 on get PTX,
 * which the driver compiles at first use. An H100 could run the PTX for 80, but ggml overlaps its launches only in code
 * for 90 or later: see `can_use_pdl` in ggml/src/ggml-cuda/common.cuh, and upstream's list in CMakeLists.txt beside it.
 */
export const CUDA_ARCHITECTURES = '61-virtual;75-virtual;80-virtual;86-real;89-real;90-real;120a-real';
