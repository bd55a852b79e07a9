<%namespace file="/banner.mako" import="banner"/>\
${heading("nvptx_mma.h - Warp-level matrix instructions", "C++")}
//
${banner(command)}
//
// A function for each mma.sync, ldmatrix and stmatrix. An mma calls its builtin
// if the compiler has one, and all else is inline PTX. Outside CUDA, the
// functions run on the warp that nvptx_mma_host.h emulates. This file needs
// C++14 and, in CUDA, no other header.
//
//===----------------------------------------------------------------------===//

#ifndef NVPTX_MMA_H
#define NVPTX_MMA_H

#if defined(__CUDACC__) || defined(__CUDA__)
#define NVPTX_MMA_HOST 0
#define NVPTX_MMA_DEVICE __attribute__((device, always_inline)) inline
#define NVPTX_MMA_ANYWHERE __attribute__((host, device)) constexpr
#else
#define NVPTX_MMA_HOST 1
#define NVPTX_MMA_DEVICE inline
#define NVPTX_MMA_ANYWHERE constexpr
#endif

#if defined(__has_builtin) && !defined(__NVCC__)
#define NVPTX_MMA_HAS(builtin) __has_builtin(builtin)
#else
#define NVPTX_MMA_HAS(builtin) 0
#endif

// The chip that the host mode emulates, numbered as __CUDA_ARCH__ is.
#ifndef NVPTX_MMA_HOST_ARCH
#define NVPTX_MMA_HOST_ARCH ${default_arch}
#endif
${layout.if_none([f"NVPTX_MMA_HOST_ARCH == {arch}" for arch in host_archs])}
#error "NVPTX_MMA_HOST_ARCH is no chip with tensor cores; write ${default_arch} for ${default_sm}"
#endif

// __CUDA_ARCH__, plus 1 for an f target or 2 for an a target. In the host's
// pass of a CUDA compilation it is 0.
#if NVPTX_MMA_HOST
#define NVPTX_MMA_ARCH NVPTX_MMA_HOST_ARCH
#elif !defined(__CUDA_ARCH__)
#define NVPTX_MMA_ARCH 0
${layout.elif_any(["defined(__CUDA_ARCH_SPECIFIC__)", *(f"defined(__CUDA_ARCH_FEAT_SM{sm.number}_ALL)" for sm in specific_sms)])}
#define NVPTX_MMA_ARCH (__CUDA_ARCH__ + 2)
#elif defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
#define NVPTX_MMA_ARCH (__CUDA_ARCH__ + 1)
#else
#define NVPTX_MMA_ARCH __CUDA_ARCH__
#endif

${SHIELD}
namespace nvptx_mma {

/// A fragment of D has the role c.
enum class role { a, b, c };

enum class arrangement {
  dense,
  /// Half of each row of A is zero, and the other half is held.
  sparse,
  /// Four products at once, each on lanes 4q to 4q+3 and 4q+16 to 4q+19.
  quads_row,
  quads_col,
};

/// How bits stand for a number. An integer has no exponent.
struct encoding {
  bool is_signed;
  int exponent, mantissa;
  bool has_infinity;
};

% for name, encoding in elements.items():
struct ${name} {
  static NVPTX_MMA_ANYWHERE encoding code() { return {${", ".join(str(v).lower() for v in encoding)}}; }
};
% endfor

struct position {
  int row, column;
};

struct layout {
  role matrix;
  int rows, columns, bits;
  arrangement form;

  NVPTX_MMA_ANYWHERE bool quads() const {
    return form >= arrangement::quads_row;
  }
  NVPTX_MMA_ANYWHERE int per_register() const {
    return bits < 32 ? 32 / bits : 1;
  }
  NVPTX_MMA_ANYWHERE int per_lane() const {
    return rows * columns / (quads() ? 8 : 32);
  }

  /// Which element of the matrix is a lane's element number `index`, counted
  /// from the low bits of its first register.
  NVPTX_MMA_ANYWHERE position where(int lane, int index) const {
    const int group = lane / 4, member = lane % 4;
    if (quads()) {
      const int half = lane / 16 * 4;
      const bool by_row = form == arrangement::quads_row;
      if (matrix == role::c && bits == 32)
        return {half + (lane & 1) + (index & 2), (index & 5) + (lane & 2)};
      if (matrix == role::b)
        return by_row ? position{member, half + index}
                      : position{index, half + member};
      return by_row ? position{half + member, index}
                    : position{half + index, member};
    }
    if (matrix == role::c)
      return {group + index / 2 * 8, member * 2 + index % 2};
    const int packed = per_register(), reg = index / packed;
    const int along = member * packed + index % packed;
    if (matrix == role::b)
      return {reg * 4 * packed + along, group};
    return {group + reg % (rows / 8) * 8,
            reg / (rows / 8) * 4 * packed + along};
  }
};

/// Which 16-bit element of the 8x8 tiles that ldmatrix and stmatrix move is a
/// lane's element number `index`. Lane n gives the address of row n.
NVPTX_MMA_ANYWHERE position tile_position(bool transposed, int lane,
                                          int index) {
  const int first_row = index / 2 * 8, along = lane % 4 * 2 + index % 2;
  return transposed ? position{first_row + along, lane / 4}
                    : position{first_row + lane / 4, along};
}

/// One lane's part of a matrix.
template <role Matrix, int Rows, int Columns, class Element, int Bits,
          arrangement Form, class Register>
struct fragment {
  using element = Element;
  static NVPTX_MMA_ANYWHERE layout format() {
    return {Matrix, Rows, Columns, Bits, Form};
  }
  static NVPTX_MMA_ANYWHERE position where(int lane, int index) {
    return format().where(lane, index);
  }
  enum {
    elements = layout{Matrix, Rows, Columns, Bits, Form}.per_lane(),
    registers = elements * Bits / (8 * sizeof(Register)),
  };
  Register r[registers];
};

% for name, definition in fragments.items():
${layout.alias(name, definition)}
% endfor

} // namespace nvptx_mma

#if NVPTX_MMA_HOST
#include "nvptx_mma_host.h"
#endif

namespace nvptx_mma {

#if !NVPTX_MMA_HOST
NVPTX_MMA_DEVICE int lane_id() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

/// Waits for the whole warp, and makes its stores visible to all of it.
NVPTX_MMA_DEVICE void sync_warp() {
  asm volatile("bar.warp.sync -1;" ::: "memory");
}

/// ldmatrix and stmatrix reach only shared memory. Given a generic address,
/// ptxas would convert it again at each of them.
NVPTX_MMA_DEVICE unsigned shared_address(const void *pointer) {
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
#else
  using in_shared = const __attribute__((address_space(3))) void *;
  return static_cast<unsigned>((__UINTPTR_TYPE__)(in_shared)pointer);
#endif
}
#endif

enum class storage { row_major, column_major };

/// Where in memory, in bits, a lane's element number `index` starts.
template <class Fragment>
NVPTX_MMA_DEVICE unsigned long long bit_offset(int index, unsigned stride,
                                               storage order) {
  const position at = Fragment::where(lane_id(), index);
  const bool by_row = order == storage::row_major;
  const auto major = static_cast<unsigned>(by_row ? at.row : at.column);
  const auto minor = static_cast<unsigned>(by_row ? at.column : at.row);
  return (1ull * major * stride + minor) *
         static_cast<unsigned>(Fragment::format().bits);
}

/// Fills each lane's fragment from a matrix in memory. `stride` counts the
/// elements from one row, or column, to the next. Elements narrower than a
/// byte are packed from its low bits.
template <class Fragment>
NVPTX_MMA_DEVICE void load_fragment(Fragment &to, const void *matrix,
                                    unsigned stride,
                                    storage order = storage::row_major) {
  constexpr int bits = Fragment::format().bits;
  unsigned char held[sizeof to.r] = {};
  for (int index = 0; index < Fragment::elements; ++index) {
    const auto offset = bit_offset<Fragment>(index, stride, order);
    const auto *from = static_cast<const unsigned char *>(matrix) + offset / 8;
    if (bits >= 8)
      __builtin_memcpy(held + index * bits / 8, from, (bits + 7) / 8);
    else
      held[index * bits / 8] |= static_cast<unsigned char>(
          (*from >> offset % 8 & ((1 << bits % 8) - 1)) << index * bits % 8);
  }
  __builtin_memcpy(to.r, held, sizeof held);
}

template <class Fragment>
NVPTX_MMA_DEVICE void store_fragment(void *matrix, const Fragment &from,
                                     unsigned stride,
                                     storage order = storage::row_major) {
  constexpr int bits = Fragment::format().bits;
  static_assert(bits >= 8, "a store writes whole bytes");
  const auto *held = reinterpret_cast<const unsigned char *>(from.r);
  for (int index = 0; index < Fragment::elements; ++index)
    __builtin_memcpy(static_cast<unsigned char *>(matrix) +
                         bit_offset<Fragment>(index, stride, order) / 8,
                     held + index * bits / 8, bits / 8);
}

// No macro gives the PTX version, so that half of a gate is left to ptxas.
% for gate, index in gates.items():
${layout.assertion_macro(f"NVPTX_MMA_GATE{index}", ["!Arch", *conditions(gate)], f"needs {describe(gate)}")}
% endfor
${layout.assertion_macro("NVPTX_MMA_NOT_EMULATED", ["Arch < 0"], "the host mode does not emulate this instruction")}
% for w in mma_functions:

${layout.comment(w.opcode)}
${layout.comment(describe(w.isa_gate))}
template <${"".join(f"int {p.name}, " for p in w.constants)}int Arch = NVPTX_MMA_ARCH>
${layout.signature("NVPTX_MMA_DEVICE void", w.name, [w.declaration(p, p.name) for p in w.variables])}
  NVPTX_MMA_GATE${gates[w.isa_gate]};
% for p in w.constants:
<%
  low, high = p.immediate.values[0], p.immediate.values[-1]
  legal = low if low == high else f"from {low} to {high}"
%>\
${layout.call("static_assert", [f"{p.name} >= {low} && {p.name} <= {high}", f'"{p.name} must be {legal}"'])}
% endfor
#if NVPTX_MMA_HOST
% if w.is_emulated:
% for p in w.constants:
${layout.call("static_assert", [f"{p.name} == 0", f'"the host mode emulates only {p.name} 0"'])}
% endfor
${w.host_call(summations.get(w))}
% else:
  NVPTX_MMA_NOT_EMULATED;
% endif
% if w.calls_builtin:
${layout.elif_has("NVPTX_MMA_HAS", w.entry.name)}
${layout.call(w.entry.name, list(map(w.array, w.entry.params)))}
% endif
#else
<% operands, *registers = w.asm("shared_address") %>\
${layout.asm_statement(w.opcode, operands, [*registers, ['"memory"']] if w.moves_tiles else registers)}
#endif
}
% endfor

// These overloads take a pointer into shared memory, which only clang has a
// type for.
#if !NVPTX_MMA_HOST && !defined(__NVCC__)
% for space in sorted({w.in_space[0] for w in mma_functions if w.in_space}):
template <class Element>
using in_space${space} = __attribute__((address_space(${space}))) Element;
% endfor
% for w in mma_functions:
% if w.in_space:
<%
  operands, *registers = w.asm("(unsigned)(__UINTPTR_TYPE__)")
  pointer = f"in_space{w.in_space[0]}<Element> *"
  params = [w.declaration(p, p.name) if p.fragment else pointer + p.name for p in w.variables]
%>\

${layout.comment(w.opcode)}
template <int Arch = NVPTX_MMA_ARCH, class Element>
${layout.signature("NVPTX_MMA_DEVICE void", w.name, params)}
  NVPTX_MMA_GATE${gates[w.isa_gate]};
${layout.asm_statement(w.opcode, operands, [*registers, ['"memory"']])}
}
% endif
% endfor
#endif

} // namespace nvptx_mma

${UNSHIELD}
#endif // NVPTX_MMA_H
