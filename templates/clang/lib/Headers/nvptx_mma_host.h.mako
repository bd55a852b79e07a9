<%namespace file="/banner.mako" import="banner"/>\
${heading("nvptx_mma_host.h - A warp of 32 lanes on the CPU", "C++")}
//
${banner(command)}
<%text>//
// nvptx_mma.h includes this outside CUDA. host::run_warp(f) calls f once for
// each lane. The lanes take turns on one thread, and meet at each instruction.
//
// Integer results are exact. A floating-point sum is rounded as on the chip
// that NVPTX_MMA_HOST_ARCH names, by the rules at the end of this file.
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

/// One lane's request. `instruction` is the same for all lanes or they have
/// diverged.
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

/// Runs `kernel` on each lane. After an error, the lanes' stacks are not
/// unwound.
inline statistics run_warp(std::function<void()> kernel) {
  return std::make_unique<warp>()->run(std::move(kernel));
}

inline uint64_t low_bits(int count) {
  return count < 64 ? (1ull << count) - 1 : ~0ull;
}

inline uint64_t get_bits(const void *registers, int bits, int index) {
  uint64_t word = 0;
  std::memcpy(&word, static_cast<const char *>(registers) + index * bits / 8,
              (bits + 7) / 8);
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
  const uint64_t sign = uint64_t(std::signbit(value))
                        << (code.exponent + code.mantissa);
  const int bias = low_bits(code.exponent - 1);
  const int exponent =
      value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
  if (exponent > bias)
    return sign | infinity;
  // The leading one of the mantissa carries into the exponent.
  const uint64_t mantissa =
      std::nearbyint(std::ldexp(std::fabs(value), code.mantissa - exponent));
  return sign | ((uint64_t(exponent + bias - 1) << code.mantissa) + mantissa);
}

/// The exponent that the bits of a finite value have. A subnormal has that of
/// the least normal value, and a zero has less than any other.
inline int exponent_of(double value, encoding code) {
  const int least = 1 - int(low_bits(code.exponent - 1));
  return value == 0 || !std::isfinite(value)
             ? -10000
             : std::max(std::ilogb(value), least);
}

inline double rounded(double value, encoding code) {
  return decode(encode_float(value, code), 1 + code.exponent + code.mantissa,
                code);
}

enum class method {
  /// Each block of products, and the sum so far, is cut off below its largest
  /// exponent, and then added up exactly.
  aligned,
  /// The inputs become f16. Alternate pairs of them form two aligned blocks,
  /// and
  /// C is added last.
  widened,
  /// Each block is a chain of f32 fused multiply-adds, and is then added to the
  /// sum so far.
  scalar,
  /// One chain of f64 fused multiply-adds starts from C.
  fused,
};

/// How a chip adds up the products of an instruction.
struct summation {
  method how;
  /// How many products are added up at once.
  int block;
  /// How many bits a term keeps below the largest exponent of its block.
  int bits;
  /// The least value that this exponent takes.
  int floor;
  /// How many bits of mantissa a block's sum keeps, or 0 to round to nearest.
  int truncate;
};

/// An element of A or B. A tensor core adds exponents and multiplies mantissas,
/// and does not normalise the product.
struct factor {
  double value;
  int exponent;
};

/// A row of A, the elements of B that it meets, and the types of C and D.
struct dot_product {
  const factor *x, *y;
  int length;
  encoding c, d;

  /// Adds to `sum` the products whose indices are `place(0)` to `place(count -
  /// 1)`.
  template <class Place>
  double aligned(const summation &rule, double sum, encoding sum_code,
                 int count, Place place) const {
    int top = std::max(exponent_of(sum, sum_code), rule.floor);
    double plain_sum = sum;
    for (int j = 0; j < count; ++j) {
      top = std::max(top, x[place(j)].exponent + y[place(j)].exponent);
      plain_sum += x[place(j)].value * y[place(j)].value;
    }
    if (!std::isfinite(plain_sum))
      return plain_sum;
    const double scale = std::ldexp(1, rule.bits - top);
    int64_t units = int64_t(sum * scale);
    for (int j = 0; j < count; ++j)
      units += int64_t(x[place(j)].value * y[place(j)].value * scale);
    sum = units / scale;
    if (rule.truncate && units) {
      const double unit = std::ldexp(1, exponent_of(sum, d) - rule.truncate);
      sum = std::trunc(sum / unit) * unit;
    }
    return rounded(sum, d) + 0.0; // A sum that vanishes has no sign.
  }

  double added_to(double sum, const summation &rule) const {
    switch (rule.how) {
    case method::aligned:
      for (int first = 0; first < length; first += rule.block)
        sum = aligned(rule, sum, first ? d : c,
                      std::min(rule.block, length - first),
                      [=](int j) { return first + j; });
      break;
    case method::widened: {
      double products = 0;
      for (int first : {0, 2})
        products = aligned(rule, products, d, length / 2,
                           [=](int j) { return first + j / 2 * 4 + j % 2; });
      sum += products;
      break;
    }
    case method::scalar:
      for (int first = 0; first < length; first += rule.block) {
        // For an f16 result the chain starts with a plain product, which may be
        // -0.
        float part = d.mantissa < 23 ? -0.0f : 0.0f;
        for (int j = first; j < std::min(first + rule.block, length); ++j)
          part = std::fma(float(x[j].value), float(y[j].value), part);
        sum = float(sum) + part;
      }
      break;
    case method::fused:
      for (int j = 0; j < length; ++j)
        sum = std::fma(x[j].value, y[j].value, sum);
      break;
    }
    return sum;
  }
};

enum operation { plain, saturating, xor_popc, and_popc };

struct operand {
  layout format;
  encoding code;
};

/// The column of the whole of A that a column of its held half stands for.
inline int dense_column(const request *all, int bits, position held) {
  // Metadata picks two of every four units. A unit is 16 bits of a wide type
  // and 8 of a narrow one, and each has two bits of metadata.
  const int unit_bits = bits >= 16 ? 16 : 8;
  const int unit = held.column * bits / unit_bits, lower = held.row / 8;
  const int lane =
      held.row % 8 * 4 + (unit_bits == 16 ? unit / 8 : unit / 16 * 2 + lower);
  const int shift = unit_bits == 16 ? lower * 16 + unit % 8 * 2 : unit % 16 * 2;
  const int dense_unit = unit / 2 * 4 + (all[lane].metadata >> shift & 3);
  return (dense_unit * unit_bits + held.column * bits % unit_bits) / bits;
}

inline void multiply(const request *all, const summation &rule, operand d,
                     operand a, operand b, operand c) {
  const int m = c.format.rows, n = c.format.columns, k = b.format.rows,
            held = a.format.columns;
  const int products = a.format.quads() ? 4 : 1;
  // A and C are kept by rows, and B by columns.
  auto gather = [&](const void *request::*member, operand from) {
    const int rows = from.format.rows, columns = from.format.columns;
    const encoding half = {true, 5, 10, true};
    const encoding as_multiplied =
        rule.how == method::widened ? half : from.code;
    std::vector<factor> matrices(products * rows * columns);
    for (int lane = 0; lane < lanes; ++lane)
      for (int i = 0; i < from.format.per_lane(); ++i) {
        const position at = from.format.where(lane, i);
        const int index = from.format.matrix == role::b
                              ? at.column * rows + at.row
                              : at.row * columns + at.column;
        const uint64_t raw = get_bits(all[lane].*member, from.format.bits, i);
        const double value = decode(raw, from.format.bits, from.code);
        matrices[lane / 4 % products * rows * columns + index] = {
            value, from.code.exponent ? exponent_of(value, as_multiplied) : 0};
      }
    return matrices;
  };
  const std::vector<factor> A = gather(&request::a, a),
                            B = gather(&request::b, b),
                            C = gather(&request::c, c);
  std::vector<factor> selected(held);
  for (int lane = 0; lane < lanes; ++lane)
    for (int i = 0; i < d.format.per_lane(); ++i) {
      const position at = d.format.where(lane, i);
      const int q = lane / 4 % products;
      const factor *x = &A[(q * m + at.row) * held],
                   *y = &B[(q * n + at.column) * k];
      if (a.format.form == arrangement::sparse) {
        for (int j = 0; j < held; ++j)
          selected[j] = y[dense_column(all, a.format.bits, {at.row, j})];
        y = selected.data();
      }
      double sum = C[(q * m + at.row) * n + at.column].value;
      uint64_t raw;
      if (d.code.exponent) {
        raw = encode_float(
            dot_product{x, y, held, c.code, d.code}.added_to(sum, rule),
            d.code);
      } else {
        for (int j = 0; j < held; ++j) // A double holds these sums exactly.
          sum += all->mode == xor_popc ? x[j].value != y[j].value
                                       : x[j].value * y[j].value;
        if (all->mode == saturating)
          sum = std::min<double>(std::max<double>(sum, INT32_MIN), INT32_MAX);
        raw = int64_t(sum);
      }
      const int bytes = d.format.bits / 8;
      std::memcpy(static_cast<char *>(all[lane].d) + i * bytes, &raw, bytes);
    }
}

/// Gives the summation of some instructions on a chip.
using summation_rule = summation (*)(int arch);

template <summation_rule Rule, int Arch, class... Fragments>
void multiply_as(const request *all, statistics &) {
  multiply(all, Rule(Arch),
           operand{Fragments::format(), Fragments::element::code()}...);
}

template <summation_rule Rule, int Arch, class D, class A, class B, class C>
void mma(operation mode, D &d, const A &a, const B &b, const C &c,
         unsigned metadata = 0) {
  warp::current().meet({multiply_as<Rule, Arch, D, A, B, C>, mode, d.r, a.r,
                        b.r, c.r, metadata});
}

/// `a` is the lane's row, and `d` its registers. A store writes through `a`.
template <bool Store, int Tiles>
void move_tiles(const request *all, statistics &seen) {
  auto address = [&](int row) {
    return reinterpret_cast<uintptr_t>(all[row].a);
  };
  for (int tile = 0; tile < Tiles; ++tile) {
    bool conflict = false;
    for (int row = tile * 8; row < tile * 8 + 8; ++row) {
      if (address(row) % 16)
        throw error("lane " + std::to_string(row) +
                    " gave a row that is not 16-byte aligned");
      for (int other = tile * 8; other < row; ++other)
        conflict |= address(row) != address(other) &&
                    (address(row) - address(other)) % 128 == 0;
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

template <int Tiles>
void load_tiles(bool transposed, int (&d)[Tiles], const void *row) {
  warp::current().meet(
      {move_tiles<false, Tiles>, transposed, d, row, nullptr, nullptr, 0});
}

template <int Tiles>
void store_tiles(bool transposed, void *row, const int (&d)[Tiles]) {
  void *registers = const_cast<int *>(d);
  warp::current().meet({move_tiles<true, Tiles>, transposed, registers, row,
                        nullptr, nullptr, 0});
}

inline void do_nothing(const request *, statistics &) {}

/// For integers, and for a type that has no rule.
constexpr summation in_double(int) { return {method::fused, 0, 0, 0, 0}; }
</%text>\
% for name, history in rules.items():

<% line = f"constexpr summation {name}(int) {{ return {history[0][1]}; }}" %>\
% if len(history) == 1 and len(line) <= 80:
${line}
% else:
constexpr summation ${name}(int${" arch" if len(history) > 1 else ""}) {
% for arch, initialiser in history[:0:-1]:
  if (arch >= ${arch})
    return ${initialiser};
% endfor
  return ${history[0][1]};
}
% endif
% endfor
<%text>
} // namespace host

inline int lane_id() { return host::warp::current().lane; }

inline void sync_warp() {
  host::warp::current().meet(
      {host::do_nothing, 0, nullptr, nullptr, nullptr, nullptr, 0});
}

} // namespace nvptx_mma

#endif // NVPTX_MMA_HOST_H
</%text>\
