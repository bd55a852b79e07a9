// What the kernels of `nvptxgen run` are made of. One source serves a GPU and the host mode.
#include "nvptx_mma.h"
using namespace nvptx_mma;

#if NVPTX_MMA_HOST
#define KERNEL void
#define DEVICE inline
#define SHARED static
#else
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED static __attribute__((shared))
#endif

/// What ldmatrix takes from one address: 16 bytes, which span four of the 32 banks.
struct alignas(16) chunk {
  int words[4];
};

/// A recording keeps each register in 64 bits.
using word = unsigned long long;

template <class Register, int Count> DEVICE void take(Register (&to)[Count], const word *&from) {
  for (Register &value : to)
    __builtin_memcpy(&value, from++, sizeof value);
}

template <class Register, int Count> DEVICE void give(const Register (&from)[Count], char *out) {
  for (int i = 0; i < Count; ++i) {
    word value = 0;
    __builtin_memcpy(&value, &from[i], sizeof(Register));
    reinterpret_cast<word *>(out)[lane_id() * Count + i] = value;
  }
}

/// A matrix of chunks in shared memory, as panels that are Panel chunks wide.
template <int Rows, int Columns, int Panel> struct swizzled {
  chunk chunks[Rows * Columns];

  /// Rows that would fall on the same banks are shuffled differently, so that any
  /// eight in a column, from a multiple of eight, cover all the banks once.
  DEVICE chunk &at(int row, int column) {
    const int swizzle = row / (8 / Panel) % Panel;
    return chunks[(column / Panel * Rows + row) * Panel + (column % Panel ^ swizzle)];
  }

  DEVICE const chunk *fill(const chunk *from) {
    for (int i = lane_id(); i < Rows * Columns; i += 32)
      at(i / Columns, i % Columns) = from[i];
    return from + Rows * Columns;
  }
};

/// An operand that is Extent long in M or N, and Steps instructions long in K.
template <int Extent, int Steps, int Panel, bool Congruous> struct operand_tile {
  swizzled<Congruous ? Steps * 8 : Extent, Congruous ? Extent / 8 : Steps, Panel> matrix;

  /// One register for each eight rows of A or columns of B, from `first` on.
  template <int Count> DEVICE void fetch(int (&registers)[Count], int first, int step) {
    for (int done = 0; done < Count; done += 2) {
      const int tile = first / 8 + done + lane_id() / 8 % 2, line = lane_id() % 8;
      int pair[2];
      if (Congruous)
        ldmatrix_sync_aligned_m8n8_x2_trans_b16(pair, &matrix.at(step * 8 + line, tile));
      else
        ldmatrix_sync_aligned_m8n8_x2_b16(pair, &matrix.at(tile * 8 + line, step));
      registers[done] = pair[0];
      registers[done + 1] = pair[1];
    }
  }
};

/// D = A * B + C for one block. One warp takes each warp tile of it in turn.
template <class G> DEVICE void gemm(const char *in, char *out) {
  using A = typename G::A;
  using C = typename G::C;
  constexpr int m = C::format().rows, n = C::format().columns, steps = G::K / A::format().columns;
  SHARED operand_tile<G::M, steps, G::panel, G::congruous> a_tile;
  SHARED operand_tile<G::N, steps, G::panel, G::congruous> b_tile;
  const chunk *after = b_tile.matrix.fill(a_tile.matrix.fill(reinterpret_cast<const chunk *>(in)));
  sync_warp();

  C sums[G::warp_m / m][G::warp_n / n];
  using value = decltype(+sums[0][0].r[0]);
  for (int top = 0; top < G::M; top += G::warp_m)
    for (int left = 0; left < G::N; left += G::warp_n) {
      auto each_sum = [&](auto visit) {
        for (int i = 0; i < G::warp_m / m; ++i)
          for (int j = 0; j < G::warp_n / n; ++j)
            for (int e = 0; e < C::elements; ++e) {
              const position at = C::where(lane_id(), e);
              visit(sums[i][j].r[e], (top + i * m + at.row) * G::N + left + j * n + at.column);
            }
      };
      each_sum([&](value &sum, int index) { sum = reinterpret_cast<const value *>(after)[index]; });
      for (int step = 0; step < steps; ++step) {
        int a_registers[G::warp_m / 8], b_registers[G::warp_n / 8];
        a_tile.fetch(a_registers, top, step);
        b_tile.fetch(b_registers, left, step);
        for (int i = 0; i < G::warp_m / m; ++i) {
          A a;
          for (int r = 0; r < A::registers; ++r)
            a.r[r] = a_registers[i * A::registers + r];
          for (int j = 0; j < G::warp_n / n; ++j)
            G::mma(sums[i][j], a, {{b_registers[j]}});
        }
      }
      each_sum([&](value &sum, int index) { reinterpret_cast<value *>(out)[index] = sum; });
    }
}

#if NVPTX_MMA_HOST
#include <fstream>
#include <iostream>
#include <map>

using kernel_function = void (*)(const char *, char *);

/// Reads lines of `KERNEL FILE INPUT_BYTES OUTPUT_BYTES`. Replaces each file's input by the
/// output, and prints a line with the number of bank conflicts and any error.
inline int serve(const std::map<std::string, kernel_function> &kernels) {
  std::string name, file;
  for (size_t input_size, output_size; std::cin >> name >> file >> input_size >> output_size;) {
    std::vector<chunk> buffer((input_size + output_size) / sizeof(chunk) + 2);
    char *input = reinterpret_cast<char *>(buffer.data());
    char *output = reinterpret_cast<char *>(&buffer[input_size / sizeof(chunk) + 1]);
    std::ifstream(file, std::ios::binary).read(input, input_size);
    try {
      std::cout << host::run_warp([&] { kernels.at(name)(input, output); }).bank_conflicts;
    } catch (const host::error &error) {
      std::cout << "0 " << error.what();
    }
    std::ofstream(file, std::ios::binary).write(output, output_size);
    std::cout << std::endl;
  }
  return 0;
}
#endif
