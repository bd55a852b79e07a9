<%! from nvptxgen.emit.headers.macros import macro %>\
<%namespace file="/banner.mako" import="banner"/>\
<%namespace file="host_functions.mako" import="host_functions"/>\
<%def name="section_head(title, about='')">\
//===----------------------------------------------------------------------===//
${comment(title)}
% if about:
//
${comment(about)}
% endif
//===----------------------------------------------------------------------===//
</%def>\
${heading("__clang_cuda_intrinsics.h - CUDA device intrinsics", "C++")}
//
${banner(command)}
//
//===----------------------------------------------------------------------===//
//
// Clang includes this file after the SDK's headers in every CUDA compilation.
// It defines the device functions that nvcc provides as part of the compiler.
// To use it in place of clang's own, pass -I with the folder that it is in.
//
// A program that builds with clang's own header must build with this one. So
// what that header declares is declared alike here, a function that it lacks is
// added in a way that yields to the program's own (see __NVPTX_ADDED), and a
// wrong function is corrected with no new declaration (see __NVPTX_INTERPOSE).
//
//===----------------------------------------------------------------------===//

#ifndef __CLANG_CUDA_INTRINSICS_H__
#define __CLANG_CUDA_INTRINSICS_H__

#ifndef __CUDA__
#error "__clang_cuda_intrinsics.h can only be compiled as CUDA"
#endif

#pragma clang system_header

// A library can test this macro to learn that it has this header.
#define __NVPTXGEN_CUDA_INTRINSICS__ 1

// This file takes the place of the SDK's headers that have these guards.
% for guard in header.replaces:
#define ${guard}
% endfor

// The host's pass parses device code for every SM, so it sees every function.
#ifdef __CUDA_ARCH__
#define __NVPTX_HAS_SM(__sm) (__CUDA_ARCH__ >= (__sm) * 10)
#else
#define __NVPTX_HAS_SM(__sm) 1
#endif

#define __NVPTX_SPACE(__number) __attribute__((address_space(__number)))

// The last operand of a shuffle. Its second byte masks the bits of a lane's
// number that select the segment, and its first byte is the lane to stop at.
#define __NVPTX_LANE_CLAMP(__width, __last)                                    ${"\\"}
  ((warpSize - (__width)) << 8 | (__last))

#if __SIZEOF_LONG__ == 8
typedef long long __long_bits;
typedef unsigned long long __ulong_bits;
#else
typedef int __long_bits;
typedef unsigned int __ulong_bits;
#endif

// Starts the definition of a function that takes the symbol of another one,
// which an earlier header defines inline or only declares. Clang emits the last
// inline definition that it has seen for a symbol, so calls of the other
// function get this body, and a program's own definition still comes later.
<%block filter="macro">\
#define __NVPTX_INTERPOSE(__Symbol, ...)
  static inline __device__ __VA_ARGS__ __asm__(__Symbol);
  static inline __device__ __attribute__((always_inline)) __VA_ARGS__
</%block>\

namespace __nvptx {
inline __device__ long long __join(unsigned int __low, unsigned int __high) {
  return static_cast<long long>(1ULL * __high << 32 | __low);
}

#if __cplusplus >= 201103L
template <bool, class __T = void> struct __enable_if {};
template <class __T> struct __enable_if<true, __T> {
  typedef __T __type;
};

// Takes whatever converts to __T, through a user-defined conversion.
template <class __T> struct __argument {
  template <class __U,
            class = typename __enable_if<__is_convertible_to(__U, __T)>::__type>
  __attribute__((host, device)) __argument(__U __u) : __value(__u) {}
  __attribute__((host, device)) operator __T() const { return __value; }
  __T __value;
};

struct __no_address;
#endif
} // namespace __nvptx

// An added function has __NVPTX_ADDED around the type of each parameter, and
// __NVPTX_ADDED_END after the last. A program may have its own function of that
// name, as a stand-in for what clang lacked, and these make that one win:
//  - Every argument needs a user-defined conversion, so overload resolution
//    ranks the added function last.
//  - A function with a pass_object_size parameter has no address, so the name
//    still denotes one function where a program takes its address.
#define __NVPTX_ADDED(__Type) __nvptx::__argument<__Type>
<%block filter="macro">\
#define __NVPTX_ADDED_END
  , __nvptx::__no_address *const __attribute__((pass_object_size(0))) = nullptr
</%block>\
% for release in releases:

// For the functions that clang's own header has from release ${release}.
#if __clang_major__ < ${release}
#define __NVPTX_ADDED_BEFORE_${release}(__Type) __NVPTX_ADDED(__Type)
#define __NVPTX_ADDED_BEFORE_${release}_END __NVPTX_ADDED_END
#else
#define __NVPTX_ADDED_BEFORE_${release}(__Type) __Type
#define __NVPTX_ADDED_BEFORE_${release}_END
#endif
% endfor
% for section in header.sections:

${section_head(section.title, section.about)}\
% for group in groups(section):

% if group.condition:
#if ${group.condition}
% endif
% if group.has_c_linkage:
extern "C" {
% endif
${group.text}
% if group.has_c_linkage:
} // extern "C"
% endif
% if group.is_last and section.then_includes:

#include "${section.then_includes}"
% endif
% if group.condition:
#endif
% endif
% endfor
% endfor

// The rest builds on clang's other CUDA headers.
#if defined(__CLANG_CUDA_RUNTIME_WRAPPER_H__) && CUDA_VERSION >= 11000

${section_head("Cooperative groups and multicast addresses")}\

// With this macro, cooperative_groups.h declares this_cluster() for clang too.
// Clang lets a program define a macro again once push_macro has saved it.
#ifndef _CG_CLUSTER_INTRINSICS_AVAILABLE
#define _CG_CLUSTER_INTRINSICS_AVAILABLE 1
#pragma push_macro("_CG_CLUSTER_INTRINSICS_AVAILABLE")
#endif

#if __NVPTX_HAS_SM(90)
inline __device__ uint2 __cluster_map_shared_multicast(const void *__ptr,
                                                       unsigned int __blocks) {
  size_t __address = __nv_cvta_generic_to_shared_impl(__ptr);
  return make_uint2(static_cast<unsigned int>(__address), __blocks);
}
#endif

${section_head("Corrections to clang's other headers")}\

// Clang declares these two, and defines neither.
% for type, name, symbol in (("double", "nan", "_ZL3nanPKc"), ("float", "nanf", "_ZL4nanfPKc")):
__NVPTX_INTERPOSE("${symbol}",
      ${type} __nvptx_${name}(const char *__tag)) {
  return __nv_${name}(reinterpret_cast<const signed char *>(__tag));
}

% endfor
// For an exponent that an int cannot hold, clang's scalbln returns an infinity
// or a zero, even if it scales a NaN, an infinity or a zero.
inline __device__ int __nvptx_saturate(long __n) {
  return static_cast<int>(llmax(-__INT_MAX__, llmin(__n, __INT_MAX__)));
}
% for type, name, symbol, callee in (("double", "scalbln", "_ZL7scalblndl", "scalbn"), ("float", "scalbln", "_ZL7scalblnfl", "scalbnf"), ("float", "scalblnf", "_ZL8scalblnffl", "scalbnf")):

__NVPTX_INTERPOSE("${symbol}",
      ${type} __nvptx_${name}(${type} __x, long __n)) {
  return ${callee}(__x, __nvptx_saturate(__n));
}
% endfor

// Clang's macro takes only a constant.
inline __host__ __device__ void __nvptx_prof_trigger(int __counter) {
<%block filter="macro">\
#define __NVPTX_COUNTER(__N)
  case __N:
    __asm__ __volatile__("pmevent " #__N ";");
    return;
</%block>\
  switch (__counter) {
% for first in range(0, 16, 4):
    ${" ".join(f"__NVPTX_COUNTER({first + n})" for n in range(2))}
    ${" ".join(f"__NVPTX_COUNTER({first + n})" for n in range(2, 4))}
% endfor
  }
#undef __NVPTX_COUNTER
  __builtin_trap();
}
#undef __prof_trigger
#define __prof_trigger(__counter) __nvptx_prof_trigger(__counter)

// Before sm_90 the SDK computes these with max and min. Where clang reads the
// SDK's header, only the signed overloads of those two have been declared.
#if CUDA_VERSION >= 12000 && !__NVPTX_HAS_SM(90)
% for op, relation in (("max", ">="), ("min", "<=")):
% if not loop.first:

% endif
__NVPTX_INTERPOSE("_ZL12__vi${op}3_u32jjj",
      unsigned __nvptx_vi${op}3(unsigned __a, unsigned __b, unsigned __c)) {
  return u${op}(u${op}(__a, __b), __c);
}

__NVPTX_INTERPOSE("_ZL14__viadd${op}_u32jjj",
      unsigned __nvptx_viadd${op}(unsigned __a, unsigned __b, unsigned __c)) {
  return u${op}(__a + __b, __c);
}

__NVPTX_INTERPOSE("_ZL12__vib${op}_u32jjPb",
      unsigned __nvptx_vib${op}(unsigned __a, unsigned __b, bool *__is_first)) {
  *__is_first = __a ${relation} __b;
  return u${op}(__a, __b);
}
% endfor
#endif

#if __cplusplus >= 201103L

// The SDK passes the component of a sparse gather before its flag, and clang's
// texture header takes them in the other order, so the call does not compile.
// Overload resolution prefers these to the SDK's, for their pass_object_size.
#if __NVPTX_HAS_SM(60)
template <class __T>
inline __device__ typename __nv_itex_trait<__T>::type
tex2Dgather(__T *__texel, cudaTextureObject_t __texture, float __x, float __y,
            bool *const __is_resident __attribute__((pass_object_size(0))),
            int __component = 0) {
  unsigned char __flag;
  __nv_tex_surf_handler("__itex2Dgather_sparse", __texel, __texture, __x, __y,
                        &__flag, __component);
  *__is_resident = __flag != 0;
}

template <class __T>
inline __device__ __T
tex2Dgather(cudaTextureObject_t __texture, float __x, float __y,
            bool *const __is_resident __attribute__((pass_object_size(0))),
            int __component = 0) {
  __T __texel;
  tex2Dgather(&__texel, __texture, __x, __y, __is_resident, __component);
  return __texel;
}
#endif

${section_head("128-bit atomics")}\

#if __NVPTX_HAS_SM(90) && CUDA_VERSION >= 12030
// Is __T if a 128-bit atomic can take that type.
template <class __T>
using __nvptx_b128 =
    typename __nvptx::__enable_if<sizeof(__T) == 16 && alignof(__T) >= 16 &&
                                      __is_trivially_copyable(__T),
                                  __T>::__type;

<%block filter="macro">\
#define __NVPTX_B128_ATOMICS(__Suffix, __Opcode)
  template <class __T>
  inline __device__ __T atomicCAS##__Suffix(
      __T *__ptr, __NVPTX_ADDED(__nvptx_b128<__T>) __compare,
      __NVPTX_ADDED(__nvptx_b128<__T>) __value) {
    ulonglong2 __old = __builtin_bit_cast(ulonglong2, __compare.__value);
    ulonglong2 __new = __builtin_bit_cast(ulonglong2, __value.__value);
    __asm__ __volatile__("{ .reg .b128 %%old, %%new; "
                         "mov.b128 %%old, {%0, %1}; "
                         "mov.b128 %%new, {%3, %4}; "
                         __Opcode ".cas.b128 %%old, [%2], %%old, %%new; "
                         "mov.b128 {%0, %1}, %%old; }"
                         : "+l"(__old.x), "+l"(__old.y)
                         : "l"(__ptr), "l"(__new.x), "l"(__new.y)
                         : "memory");
    return __builtin_bit_cast(__T, __old);
  }
  template <class __T>
  inline __device__ __T atomicExch##__Suffix(
      __T *__ptr, __NVPTX_ADDED(__nvptx_b128<__T>) __value) {
    ulonglong2 __bits = __builtin_bit_cast(ulonglong2, __value.__value);
    __asm__ __volatile__("{ .reg .b128 %%bits; "
                         "mov.b128 %%bits, {%0, %1}; "
                         __Opcode ".exch.b128 %%bits, [%2], %%bits; "
                         "mov.b128 {%0, %1}, %%bits; }"
                         : "+l"(__bits.x), "+l"(__bits.y)
                         : "l"(__ptr)
                         : "memory");
    return __builtin_bit_cast(__T, __bits);
  }
</%block>\

__NVPTX_B128_ATOMICS(, "atom")
__NVPTX_B128_ATOMICS(_block, "atom.cta")
__NVPTX_B128_ATOMICS(_system, "atom.sys")

#undef __NVPTX_B128_ATOMICS
#endif

${section_head("Math functions that clang's other headers lack")}\

inline __device__ int __signbit(__NVPTX_ADDED(double) __x __NVPTX_ADDED_END) {
  return __signbitd(__x);
}

// The next three measure an angle in turns. Whole turns are taken off first, so
// that the doubling cannot overflow.
inline __device__ float __nvptx_half_turns(float __x) {
  return copysignf(2 * (__x - truncf(__x)), __x);
}
% for name in ("sin", "cos"):

inline __device__ float __${name}2pif(__NVPTX_ADDED(float) __x __NVPTX_ADDED_END) {
  return ${name}pif(__nvptx_half_turns(__x));
}
% endfor

inline __device__ void
__sincos2pif(__NVPTX_ADDED(float) __x, __NVPTX_ADDED(float *) __sin,
             __NVPTX_ADDED(float *) __cos __NVPTX_ADDED_END) {
  sincospif(__nvptx_half_turns(__x), __sin, __cos);
}

${section_head("Functions for the host", "The SDK declares these for both sides, and clang only for the device.")}\

${host_functions()}\

#endif // __cplusplus >= 201103L
#endif // defined(__CLANG_CUDA_RUNTIME_WRAPPER_H__) && CUDA_VERSION >= 11000

#undef __NVPTX_HAS_SM
#undef __NVPTX_SPACE
#undef __NVPTX_LANE_CLAMP
#undef __NVPTX_INTERPOSE
#undef __NVPTX_ADDED
#undef __NVPTX_ADDED_END
% for release in releases:
#undef __NVPTX_ADDED_BEFORE_${release}
#undef __NVPTX_ADDED_BEFORE_${release}_END
% endfor

#endif // __CLANG_CUDA_INTRINSICS_H__
