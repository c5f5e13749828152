// Q4_K, reordered. A weight is d * scale * nibble - dMin * min, with a scale and a min for each group of 32.
// Tokens are rounded as ggml rounds them for this type, so the result is ggml's.
#include <numeric>

#include "int-product.h"

namespace vpsg {
namespace {

using namespace simd;

struct Nibbles {
  struct Block {
    uint8_t pairs[kGroups / 2][kQuads][kPanel * 4];  // an even group in the low nibbles, the next in the high
    uint8_t scales[kGroups][kPanel];
    uint8_t mins[kGroups][kPanel];
    ggml_fp16_t d[kPanel];
    ggml_fp16_t dMin[kPanel];
  };

  struct TokenBlock {
    int8_t values[kBlock];
    float negatedSums[kGroups];
    float scale;
  };

  struct Opened {
    Quads quads;
    float scales[kGroups][kPanel];
    float mins[kGroups][kPanel];
  };

  static void quantize(float* block, TokenBlock& to) {
    int32_t rounded[kBlock];
    to.scale = largestOf(block) / 127;
    roundBlock(block, to.scale, rounded);
    for (int i = 0; i < kBlock; i++) to.values[i] = static_cast<int8_t>(rounded[i]);
    for (int g = 0; g < kGroups; g++)
      to.negatedSums[g] = -std::accumulate(to.values + 32 * g, to.values + 32 * g + 32, 0);
  }

  static const Opened& open(const Block& block, Opened& to) {
    for (int g = 0; g < kGroups; g += 2) {
      for (int i = 0; i < kQuads; i++) {
        for (int row = 0; row < kPanel; row += kLanes) {
          const Ints pair = loadInts(block.pairs[g / 2][i] + 4 * row);
          store(to.quads[g][i] + 4 * row, lowNibbles(pair));
          store(to.quads[g + 1][i] + 4 * row, highNibbles(pair));
        }
      }
    }
    for (int g = 0; g < kGroups; g++) {
      for (int row = 0; row < kPanel; row += kLanes) {
        store(to.scales[g] + row, multiply(loadBytes(block.scales[g] + row), loadHalves(block.d + row)));
        store(to.mins[g] + row, multiply(loadBytes(block.mins[g] + row), loadHalves(block.dMin + row)));
      }
    }
    return to;
  }

  // A 16-bit sum takes 16 products of at most 15 * 127, so it cannot overflow.
  template <int Tokens>
  VPSG_TILE static void tile(const Opened& matrix, int row, const TokenBlock* x, float* out) {
    Floats block[Tokens][kTileVectors];
    each<Tokens, kTileVectors>([&](int t, int v) { block[t][v] = all(0); });
    VPSG_KEEP_LOOP
    for (int g = 0; g < kGroups; g++) {
      each<Tokens, kTileVectors>([&](int t, int v) {
        block[t][v] = addProduct(block[t][v], load(matrix.mins[g] + row + v * kLanes), all(x[t].negatedSums[g]));
      });
    }
    VPSG_KEEP_LOOP
    for (int g = 0; g < kGroups; g++) {
      Ints sums[Tokens][kTileVectors];
      each<Tokens, kTileVectors>([&](int t, int v) { sums[t][v] = allInts(0); });
      addGroup<4>(sums, matrix.quads[g][0] + 4 * row, x, 32 * g);
      each<Tokens, kTileVectors>([&](int t, int v) {
        block[t][v] = addProduct(block[t][v], toFloats(widen(sums[t][v])), load(matrix.scales[g] + row + v * kLanes));
      });
    }
    each<Tokens, kTileVectors>([&](int t, int v) {
      float* sum = out + t * kPanel + row + v * kLanes;
      store(sum, addProduct(load(sum), block[t][v], all(x[t].scale)));
    });
  }
};

// ggml's block_q4_K.
struct Published {
  ggml_fp16_t d;
  ggml_fp16_t dMin;
  uint8_t sixBits[3]
                 [4];  // scales 0 to 3; mins 0 to 3; the low nibbles of both for 4 to 7, whose tops ride on the others
  uint8_t pairs[kGroups / 2][kQuads][4];
};

void put(Nibbles::Block& to, int row, const char* bytes, int) {
  Published from;
  std::memcpy(&from, bytes, sizeof from);
  to.d[row] = from.d;
  to.dMin[row] = from.dMin;
  for (int g = 0; g < kGroups / 2; g++) {
    to.scales[g][row] = from.sixBits[0][g] % 64;
    to.mins[g][row] = from.sixBits[1][g] % 64;
    to.scales[g + 4][row] = from.sixBits[0][g] / 64 * 16 + from.sixBits[2][g] % 16;
    to.mins[g + 4][row] = from.sixBits[1][g] / 64 * 16 + from.sixBits[2][g] / 16;
    for (int i = 0; i < kQuads; i++) std::memcpy(to.pairs[g][i] + 4 * row, from.pairs[g][i], 4);
  }
}

void pack(ggml_tensor* matrix, const void* published) {
  IntProduct<Nibbles>::forEachBlock(matrix, published, put);
}

}  // namespace

constexpr Format kNibbles = IntProduct<Nibbles>::format(pack);

}  // namespace vpsg
