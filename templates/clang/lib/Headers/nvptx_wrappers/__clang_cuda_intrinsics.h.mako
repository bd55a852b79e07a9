<%namespace file="/banner.mako" import="banner"/>\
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
//===----------------------------------------------------------------------===//

#ifndef __CLANG_CUDA_INTRINSICS_H__
#define __CLANG_CUDA_INTRINSICS_H__

#ifndef __CUDA__
#error "__clang_cuda_intrinsics.h can only be compiled as CUDA"
#endif

#pragma clang system_header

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

// The last operand of a shuffle. Its second byte has the bits of a lane's
// number that tell segments apart, and its first has the lane to stop at.
#define __NVPTX_LANE_CLAMP(__width, __last)                                    ${"\\"}
  ((warpSize - (__width)) << 8 | (__last))

#if __SIZEOF_LONG__ == 8
typedef long long __long_bits;
typedef unsigned long long __ulong_bits;
#else
typedef int __long_bits;
typedef unsigned int __ulong_bits;
#endif

inline __device__ long long __nvptx_join(int __low, int __high) {
  unsigned long long __bits = static_cast<unsigned int>(__high);
  return static_cast<long long>(__bits << 32 |
                                static_cast<unsigned int>(__low));
}
% for section in header.sections:

${section_head(section.title, section.about)}\
% for group in groups(section):

% if group.condition:
#if ${group.condition}
% endif
% if group.has_c_linkage:
extern "C" {
% endif
${"\n\n".join(group.definitions)}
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

${section_head("Multicast addresses and 128-bit atomics")}\

#if __NVPTX_HAS_SM(90)
inline __device__ uint2 __cluster_map_shared_multicast(const void *__ptr,
                                                       unsigned int __blocks) {
  size_t __address = __nv_cvta_generic_to_shared_impl(__ptr);
  return make_uint2(static_cast<unsigned int>(__address), __blocks);
}
#endif

#if __NVPTX_HAS_SM(90) && CUDA_VERSION >= 12030 && __cplusplus >= 201103L
// Has the member __type only for what a 128-bit atomic can take.
template <class __T, bool = sizeof(__T) == 16 && alignof(__T) >= 16 &&
                            __is_trivially_copyable(__T)>
struct __nvptx_b128 {};
template <class __T> struct __nvptx_b128<__T, true> {
  typedef __T __type;
};
% for suffix, scope in (("", ""), ("_block", ".cta"), ("_system", ".sys")):

template <class __T>
inline __device__ typename __nvptx_b128<__T>::__type
atomicCAS${suffix}(__T *__ptr, __T __compare, __T __value) {
  ulonglong2 __old = __builtin_bit_cast(ulonglong2, __compare);
  ulonglong2 __new = __builtin_bit_cast(ulonglong2, __value);
  __asm__ __volatile__("{ .reg .b128 %%old, %%new; "
                       "mov.b128 %%old, {%0, %1}; "
                       "mov.b128 %%new, {%3, %4}; "
                       "atom${scope}.cas.b128 %%old, [%2], %%old, %%new; "
                       "mov.b128 {%0, %1}, %%old; }"
                       : "+l"(__old.x), "+l"(__old.y)
                       : "l"(__ptr), "l"(__new.x), "l"(__new.y)
                       : "memory");
  return __builtin_bit_cast(__T, __old);
}

template <class __T>
inline __device__ typename __nvptx_b128<__T>::__type
atomicExch${suffix}(__T *__ptr, __T __value) {
  ulonglong2 __bits = __builtin_bit_cast(ulonglong2, __value);
  __asm__ __volatile__("{ .reg .b128 %%bits; "
                       "mov.b128 %%bits, {%0, %1}; "
                       "atom${scope}.exch.b128 %%bits, [%2], %%bits; "
                       "mov.b128 {%0, %1}, %%bits; }"
                       : "+l"(__bits.x), "+l"(__bits.y)
                       : "l"(__ptr)
                       : "memory");
  return __builtin_bit_cast(__T, __bits);
}
% endfor
#endif

${section_head("Math functions that clang's other headers lack")}\

inline __device__ int __signbit(double __x) { return __signbitd(__x); }

// Clang declares these two, and defines neither.
% for type, name in (("double", "nan"), ("float", "nanf")):
static inline __device__ ${type} ${name}(const char *__tag) {
  return __nv_${name}(reinterpret_cast<const signed char *>(__tag));
}

% endfor
// These measure an angle in turns. Whole turns are taken off first, so that
// the doubling cannot overflow.
inline __device__ float __nvptx_half_turns(float __x) {
  return copysignf(2 * (__x - truncf(__x)), __x);
}
% for name in ("sin", "cos"):

inline __device__ float __${name}2pif(float __x) {
  return ${name}pif(__nvptx_half_turns(__x));
}
% endfor

inline __device__ void __sincos2pif(float __x, float *__sin, float *__cos) {
  sincospif(__nvptx_half_turns(__x), __sin, __cos);
}

${section_head("Further corrections")}\

// Clang's own return an infinity or a zero for any exponent that an int cannot
// hold, even of a NaN, an infinity or a zero.
inline __device__ int __nvptx_saturate(long __n) {
  return static_cast<int>(llmax(-__INT_MAX__, llmin(__n, __INT_MAX__)));
}
% for type, name, callee in (("double", "scalbln", "scalbn"), ("float", "scalbln", "scalbnf"), ("float", "scalblnf", "scalbnf")):

inline __device__ ${type} ${name}(${type} __x, long __n)
    __attribute__((enable_if(true, ""))) {
  return ${callee}(__x, __nvptx_saturate(__n));
}
% endfor

namespace std {
using ::scalbln;
using ::scalblnf;
} // namespace std

// Clang's own is a macro that takes only a constant.
#undef __prof_trigger
inline __device__ void __prof_trigger(int __counter) {
  switch (__counter) {
% for counter in range(16):
  case ${counter}:
    __asm__ __volatile__("pmevent ${counter};");
    break;
% endfor
  default:
    __trap();
  }
}

// Before sm_90 the SDK computes these with max and min. Where clang reads it,
// only the signed overloads of those have been declared.
#if CUDA_VERSION >= 12000 && !__NVPTX_HAS_SM(90)
% for op, relation in (("max", ">="), ("min", "<=")):
% if not loop.first:

% endif
inline __device__ unsigned int __vi${op}3_u32(unsigned int __a, unsigned int __b,
                                            unsigned int __c)
    __attribute__((enable_if(true, ""))) {
  return u${op}(u${op}(__a, __b), __c);
}

inline __device__ unsigned int
__viadd${op}_u32(unsigned int __a, unsigned int __b, unsigned int __c)
    __attribute__((enable_if(true, ""))) {
  return u${op}(__a + __b, __c);
}

inline __device__ unsigned int __vib${op}_u32(unsigned int __a, unsigned int __b,
                                            bool *__is_first)
    __attribute__((enable_if(true, ""))) {
  *__is_first = __a ${relation} __b;
  return u${op}(__a, __b);
}
% endfor
#endif

// The SDK passes the component of a sparse gather before its flag, and clang's
// texture header takes them in the other order.
#if __NVPTX_HAS_SM(60) && __cplusplus >= 201103L
template <class __T>
inline __device__ typename __nv_itex_trait<__T>::type
tex2Dgather(__T *__texel, cudaTextureObject_t __texture, float __x, float __y,
            bool *__is_resident, int __component = 0)
    __attribute__((enable_if(true, ""))) {
  unsigned char __flag;
  __nv_tex_surf_handler("__itex2Dgather_sparse", __texel, __texture, __x, __y,
                        &__flag, __component);
  *__is_resident = __flag != 0;
}

template <class __T>
inline __device__ __T tex2Dgather(cudaTextureObject_t __texture, float __x,
                                  float __y, bool *__is_resident,
                                  int __component = 0)
    __attribute__((enable_if(true, ""))) {
  __T __texel;
  tex2Dgather(&__texel, __texture, __x, __y, __is_resident, __component);
  return __texel;
}
#endif

#endif // defined(__CLANG_CUDA_RUNTIME_WRAPPER_H__) && CUDA_VERSION >= 11000

#undef __NVPTX_HAS_SM
#undef __NVPTX_SPACE
#undef __NVPTX_LANE_CLAMP

#endif // __CLANG_CUDA_INTRINSICS_H__
