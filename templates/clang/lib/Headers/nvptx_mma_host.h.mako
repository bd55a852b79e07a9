<%namespace file="/banner.mako" import="banner"/>\
${heading("nvptx_mma_host.h - A warp of 32 lanes on the CPU", "C++")}
//
${banner(command)}
<%text>//
// nvptx_mma.h includes this outside CUDA. host::run_warp(f) calls f once for each
// lane. The lanes take turns on one thread, and meet at each instruction.
//
// Integer results are exact. A floating-point sum is added up in double and
// rounded once, so it is exact only where the hardware's would not round.
//
//===----------------------------------------------------------------------===//

#ifndef NVPTX_MMA_HOST_H
#define NVPTX_MMA_HOST_H

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <ucontext.h>
#include <vector>

namespace nvptx_mma {
namespace host {

constexpr int lanes = 32;

/// The warp did something that is undefined on a GPU.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct statistics {
  /// Tiles whose eight rows were not in eight different groups of banks.
  long bank_conflicts = 0;
};

/// One lane's request. `instruction` is the same for all lanes or they have diverged.
struct request {
  void (*instruction)(const request *all, statistics &);
  int mode;
  void *d;
  const void *a, *b, *c;
  unsigned metadata;
};

class warp {
  enum { stack_bytes = 1 << 18 };
  ucontext_t scheduler, contexts[lanes];
  std::unique_ptr<char[]> stacks{new char[lanes * stack_bytes]};
  request requests[lanes];
  std::function<void()> kernel;
  std::exception_ptr thrown;

  static warp *&running() {
    static thread_local warp *instance;
    return instance;
  }

  static void run_lane() {
    warp &self = *running();
    try {
      self.kernel();
    } catch (...) {
      self.thrown = std::current_exception();
    }
    self.requests[self.lane] = {};
  }

public:
  int lane = 0;

  static warp &current() {
    if (!running())
      throw error("a warp instruction was used outside run_warp");
    return *running();
  }

  /// Returns when every lane has come here and the instruction has been done.
  void meet(const request &mine) {
    requests[lane] = mine;
    swapcontext(&contexts[lane], &scheduler);
  }

  statistics run(std::function<void()> body) {
    struct scope {
      warp *outer = running();
      ~scope() { running() = outer; }
    } restore;
    running() = this;
    kernel = std::move(body);
    for (int i = 0; i < lanes; ++i) {
      getcontext(&contexts[i]);
      contexts[i].uc_stack.ss_sp = &stacks[i * stack_bytes];
      contexts[i].uc_stack.ss_size = stack_bytes;
      contexts[i].uc_link = &scheduler;
      makecontext(&contexts[i], run_lane, 0);
    }
    for (statistics seen;; requests[0].instruction(requests, seen)) {
      for (lane = 0; lane < lanes; ++lane) {
        swapcontext(&scheduler, &contexts[lane]);
        if (thrown)
          std::rethrow_exception(thrown);
      }
      const request &first = requests[0];
      for (int i = 1; i < lanes; ++i) {
        const request &other = requests[i];
        if (other.instruction != first.instruction || other.mode != first.mode)
          throw error("lanes 0 and " + std::to_string(i) + " did not meet: " +
                      (other.instruction && first.instruction
                           ? "they are at different instructions"
                           : "one has returned, "
                             "and one waits at an instruction"));
      }
      if (!first.instruction)
        return seen;
    }
  }
};

/// Runs `kernel` on each lane. After an error, the lanes' stacks are not unwound.
inline statistics run_warp(std::function<void()> kernel) {
  return std::make_unique<warp>()->run(std::move(kernel));
}

inline uint64_t low_bits(int count) { return count < 64 ? (1ull << count) - 1 : ~0ull; }

inline uint64_t get_bits(const void *registers, int bits, int index) {
  uint64_t word = 0;
  std::memcpy(&word, static_cast<const char *>(registers) + index * bits / 8, (bits + 7) / 8);
  return word >> index * bits % 8 & low_bits(bits);
}

inline double decode(uint64_t raw, int bits, encoding code) {
  const bool negative = code.is_signed && raw >> (bits - 1);
  if (!code.exponent)
    return double(raw) - (negative ? std::ldexp(1, bits) : 0);
  // tf32 ignores its low bits.
  raw >>= bits - 1 - code.exponent - code.mantissa;
  const uint64_t mantissa = raw & low_bits(code.mantissa);
  const int exponent = raw >> code.mantissa & low_bits(code.exponent);
  const int bias = low_bits(code.exponent - 1);
  double value = std::ldexp(mantissa + (exponent ? 1ull << code.mantissa : 0),
                            std::max(exponent, 1) - bias - code.mantissa);
  if (exponent == 2 * bias + 1 && code.has_infinity)
    value = mantissa ? NAN : INFINITY;
  else if (exponent == 2 * bias + 1 && mantissa == low_bits(code.mantissa))
    value = NAN;
  return negative ? -value : value;
}

/// Rounds to nearest, and ties to even.
inline uint64_t encode_float(double value, encoding code) {
  const uint64_t infinity = low_bits(code.exponent) << code.mantissa;
  if (std::isnan(value))
    return infinity | low_bits(code.mantissa);
  const uint64_t sign = uint64_t(std::signbit(value)) << (code.exponent + code.mantissa);
  const int bias = low_bits(code.exponent - 1);
  const int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
  if (exponent > bias)
    return sign | infinity;
  // The leading one of the mantissa carries into the exponent.
  const uint64_t mantissa = std::nearbyint(std::ldexp(std::fabs(value), code.mantissa - exponent));
  return sign | ((uint64_t(exponent + bias - 1) << code.mantissa) + mantissa);
}

enum operation { plain, saturating, xor_popc, and_popc };

struct operand {
  layout format;
  encoding code;
};

/// The column of the whole of A that a column of its held half stands for.
inline int dense_column(const request *all, int bits, position held) {
  // Metadata picks two of every four units. A unit is 16 bits of a wide type and
  // 8 of a narrow one, and each has two bits of metadata.
  const int unit_bits = bits >= 16 ? 16 : 8;
  const int unit = held.column * bits / unit_bits, lower = held.row / 8;
  const int lane = held.row % 8 * 4 + (unit_bits == 16 ? unit / 8 : unit / 16 * 2 + lower);
  const int shift = unit_bits == 16 ? lower * 16 + unit % 8 * 2 : unit % 16 * 2;
  const int dense_unit = unit / 2 * 4 + (all[lane].metadata >> shift & 3);
  return (dense_unit * unit_bits + held.column * bits % unit_bits) / bits;
}

inline void multiply(const request *all, operand d, operand a, operand b, operand c) {
  const int m = c.format.rows, n = c.format.columns, k = b.format.rows;
  const int products = a.format.quads() ? 4 : 1;
  auto gather = [&](const void *request::*member, operand from, int columns) {
    std::vector<double> matrices(products * from.format.rows * columns);
    for (int lane = 0; lane < lanes; ++lane)
      for (int i = 0; i < from.format.per_lane(); ++i) {
        position at = from.format.where(lane, i);
        if (from.format.form == arrangement::sparse)
          at.column = dense_column(all, from.format.bits, at);
        const uint64_t raw = get_bits(all[lane].*member, from.format.bits, i);
        matrices[(lane / 4 % products * from.format.rows + at.row) * columns + at.column] =
            decode(raw, from.format.bits, from.code);
      }
    return matrices;
  };
  const std::vector<double> A = gather(&request::a, a, k), B = gather(&request::b, b, n),
                            C = gather(&request::c, c, n);
  for (int lane = 0; lane < lanes; ++lane)
    for (int i = 0; i < d.format.per_lane(); ++i) {
      const position at = d.format.where(lane, i);
      const int q = lane / 4 % products;
      double sum = C[(q * m + at.row) * n + at.column]; // Integers fit with room to spare.
      for (int j = 0; j < k; ++j) {
        const double x = A[(q * m + at.row) * k + j], y = B[(q * k + j) * n + at.column];
        sum = all->mode == xor_popc ? sum + (x != y) : std::fma(x, y, sum);
      }
      if (all->mode == saturating)
        sum = std::min<double>(std::max<double>(sum, INT32_MIN), INT32_MAX);
      const uint64_t raw = d.code.exponent ? encode_float(sum, d.code) : int64_t(sum);
      const int bytes = d.format.bits / 8;
      std::memcpy(static_cast<char *>(all[lane].d) + i * bytes, &raw, bytes);
    }
}

template <class... Fragments> void multiply_as(const request *all, statistics &) {
  multiply(all, operand{Fragments::format(), Fragments::element::code()}...);
}

template <class D, class A, class B, class C>
void mma(operation mode, D &d, const A &a, const B &b, const C &c, unsigned metadata = 0) {
  warp::current().meet({multiply_as<D, A, B, C>, mode, d.r, a.r, b.r, c.r, metadata});
}

/// `a` is the lane's row, and `d` its registers. A store writes through `a`.
template <bool Store, int Tiles> void move_tiles(const request *all, statistics &seen) {
  auto address = [&](int row) { return reinterpret_cast<uintptr_t>(all[row].a); };
  for (int tile = 0; tile < Tiles; ++tile) {
    bool conflict = false;
    for (int row = tile * 8; row < tile * 8 + 8; ++row) {
      if (address(row) % 16)
        throw error("lane " + std::to_string(row) + " gave a row that is not 16-byte aligned");
      for (int other = tile * 8; other < row; ++other)
        conflict |= address(row) != address(other) && (address(row) - address(other)) % 128 == 0;
    }
    seen.bank_conflicts += conflict;
  }
  for (int lane = 0; lane < lanes; ++lane)
    for (int i = 0; i < 2 * Tiles; ++i) {
      const position at = tile_position(all->mode, lane, i);
      char *memory = reinterpret_cast<char *>(address(at.row)) + 2 * at.column;
      char *held = static_cast<char *>(all[lane].d) + 2 * i;
      std::memcpy(Store ? memory : held, Store ? held : memory, 2);
    }
}

template <int Tiles> void load_tiles(bool transposed, int (&d)[Tiles], const void *row) {
  warp::current().meet({move_tiles<false, Tiles>, transposed, d, row, nullptr, nullptr, 0});
}

template <int Tiles> void store_tiles(bool transposed, void *row, const int (&d)[Tiles]) {
  void *registers = const_cast<int *>(d);
  warp::current().meet({move_tiles<true, Tiles>, transposed, registers, row, nullptr, nullptr, 0});
}

inline void do_nothing(const request *, statistics &) {}

} // namespace host

inline int lane_id() { return host::warp::current().lane; }

inline void sync_warp() {
  host::warp::current().meet({host::do_nothing, 0, nullptr, nullptr, nullptr, nullptr, 0});
}

} // namespace nvptx_mma

#endif // NVPTX_MMA_HOST_H
</%text>\
