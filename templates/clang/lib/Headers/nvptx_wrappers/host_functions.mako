<%! from nvptxgen.emit.headers.macros import macro %>\
## The part of __clang_cuda_intrinsics.h that gives host code what it has with nvcc.
<%def name="host_functions()">\
namespace __nvptx {
// Like __argument, but takes only what promotes to __T, so that a call selects
// one of the overloads for several arithmetic types.
template <class __T> struct __promoted {
  template <class __U, class = typename __enable_if<__is_same(
                           decltype(+*static_cast<__U *>(nullptr)),
                           __T)>::__type>
  __attribute__((host, device)) __promoted(__U __u) : __value(+__u) {}
  __T __value;
};

template <class __T> __T __maximum(__T __a, __T __b) {
  return __a > __b ? __a : __b;
}
template <class __T> __T __minimum(__T __a, __T __b) {
  return __a < __b ? __a : __b;
}
% for op in ("max", "min"):
inline float __${op}imum(float __a, float __b) { return ::f${op}f(__a, __b); }
inline double __${op}imum(double __a, double __b) { return ::f${op}(__a, __b); }
% endfor
} // namespace __nvptx

<%block filter="macro">\
#define __NVPTX_MIN_MAX(__Prefix, __Wrap, __Type, __A, __B)
% for op in ("max", "min"):
  inline __Type __Prefix##${op}(__nvptx::__Wrap<__A> __a,
                              __nvptx::__Wrap<__B> __b __NVPTX_ADDED_END) {
    return __nvptx::__${op}imum(static_cast<__Type>(__a.__value),
                              static_cast<__Type>(__b.__value));
  }
% endfor
</%block>\

// Of two arguments that differ in type, both convert to __Common.
<%block filter="macro">\
#define __NVPTX_MIXED_MIN_MAX(__Type, __Common)
  __NVPTX_MIN_MAX(, __promoted, __Type, __Type, __Type)
  __NVPTX_MIN_MAX(, __promoted, __Common, __Type, __Common)
  __NVPTX_MIN_MAX(, __promoted, __Common, __Common, __Type)
  __NVPTX_MIN_MAX(, __promoted, __Common, __Common, __Common)
</%block>\

__NVPTX_MIXED_MIN_MAX(int, unsigned int)
__NVPTX_MIXED_MIN_MAX(long, unsigned long)
__NVPTX_MIXED_MIN_MAX(long long, unsigned long long)
__NVPTX_MIXED_MIN_MAX(float, double)
__NVPTX_MIN_MAX(u, __argument, unsigned int, unsigned int, unsigned int)
__NVPTX_MIN_MAX(ll, __argument, long long, long long, long long)
__NVPTX_MIN_MAX(ull, __argument, unsigned long long, unsigned long long,
                unsigned long long)

#undef __NVPTX_MIN_MAX
#undef __NVPTX_MIXED_MIN_MAX

// nvcc has these from <math.h>. Including that header here would clash with a
// program's own definitions.
<%block filter="macro">\
#define __NVPTX_CLASSIFY(__Result, __Name, __Wrapped)
  inline __Result __Name(__nvptx::__Wrapped __x __NVPTX_ADDED_END) {
    return std::__Name(__x.__value);
  }
</%block>\

<%block filter="macro">\
#define __NVPTX_COMPARE(__Name)
  inline bool __Name(__NVPTX_ADDED(long double) __a,
                     __NVPTX_ADDED(long double) __b __NVPTX_ADDED_END) {
    return std::__Name(__a.__value, __b.__value);
  }
</%block>\

% for name in ("isfinite", "isinf", "isnan", "signbit"):
__NVPTX_CLASSIFY(bool, ${name}, __argument<long double>)
% endfor
% for result, name in (("bool", "isnormal"), ("int", "fpclassify")):
% for type in ("int", "float", "double", "long double"):
__NVPTX_CLASSIFY(${result}, ${name}, __promoted<${type}>)
% endfor
% endfor
% for name in ("greater", "greaterequal", "less", "lessequal", "lessgreater", "unordered"):
__NVPTX_COMPARE(is${name})
% endfor

#undef __NVPTX_CLASSIFY
#undef __NVPTX_COMPARE

// nvcc has this one from <time.h>. It has no argument to rank it last, so it is
// for both sides, and clang prefers any clock() of the caller's own side.
long __nvptx_host_clock() __asm__("clock");
inline __host__ __device__ long clock(__nvptx::__no_address * = nullptr) {
  return __nvptx_host_clock();
}

inline void sincos(__NVPTX_ADDED(float) __x, __NVPTX_ADDED(float *) __sin,
                   __NVPTX_ADDED(float *) __cos __NVPTX_ADDED_END) {
  *__sin.__value = ::sinf(__x);
  *__cos.__value = ::cosf(__x);
}
% for bits, type in ((16, "unsigned short"), (32, "unsigned int"), (64, "unsigned long long")):

inline ${type}
__nv_bswap${bits}(__NVPTX_ADDED(${type}) __x __NVPTX_ADDED_END) {
  return __builtin_bswap${bits}(__x.__value);
}
% endfor

// The functions for dynamic programming. A word holds one or two lanes of the
// type __Lane, and each function works on the lanes separately.
#if CUDA_VERSION >= 12000
namespace __nvptx {
// This is no template, since instantiating it would slow every compilation.
struct __lanes {
  unsigned __bits;
  bool __has_sign, __is_max;

  // Whether the low lane of __a is chosen over that of __b.
  bool __is_first(unsigned __a, unsigned __b) const {
    unsigned __sign = __has_sign ? 1U << 31 : 0;
    unsigned __x = (__a << (32 - __bits)) ^ __sign;
    unsigned __y = (__b << (32 - __bits)) ^ __sign;
    return __is_max ? __x >= __y : __x <= __y;
  }

  unsigned __join(unsigned __low, unsigned __high) const {
    return __bits == 32 ? __low : (__low & 0xffff) | __high << 16;
  }

  unsigned __pick(unsigned __a, unsigned __b) const {
    return __join(__is_first(__a, __b) ? __a : __b,
                  (__is_first(__a >> 16, __b >> 16) ? __a : __b) >> 16);
  }

  unsigned __add(unsigned __a, unsigned __b) const {
    return __join(__a + __b, (__a >> 16) + (__b >> 16));
  }

  unsigned __relu(unsigned __a) const {
    return __lanes{__bits, true, true}.__pick(__a, 0);
  }
};
} // namespace __nvptx

// Defines a function that returns __Result, in which __l describes its
// lanes. The first parameter is __a, and the others follow __Result.
<%block filter="macro">\
#define __NVPTX_DP(__Name, __Word, __Lane, __IsMax, __Result, ...)
  inline __Word __Name(__NVPTX_ADDED(__Word) __a,
                       __VA_ARGS__ __NVPTX_ADDED_END) {
    __nvptx::__lanes __l = {8 * sizeof(__Lane), (__Lane)-1 < 0, __IsMax};
    return static_cast<__Word>(__Result);
  }
</%block>\

<%block filter="macro">\
#define __NVPTX_DP_PLAIN(__Op, __Suffix, __Word, __Lane, __IsMax)
  __NVPTX_DP(__vi##__Op##3_##__Suffix, __Word, __Lane, __IsMax,
             __l.__pick(__l.__pick(__a, __b), __c),
             __NVPTX_ADDED(__Word) __b, __NVPTX_ADDED(__Word) __c)
  __NVPTX_DP(__viadd##__Op##_##__Suffix, __Word, __Lane, __IsMax,
             __l.__pick(__l.__add(__a, __b), __c),
             __NVPTX_ADDED(__Word) __b, __NVPTX_ADDED(__Word) __c)
</%block>\

<%block filter="macro">\
#define __NVPTX_DP_RELU(__Op, __Suffix, __Word, __Lane, __IsMax)
  __NVPTX_DP(__vi##__Op##_##__Suffix##_relu, __Word, __Lane, __IsMax,
             __l.__relu(__l.__pick(__a, __b)), __NVPTX_ADDED(__Word) __b)
  __NVPTX_DP(__vi##__Op##3_##__Suffix##_relu, __Word, __Lane, __IsMax,
             __l.__relu(__l.__pick(__l.__pick(__a, __b), __c)),
             __NVPTX_ADDED(__Word) __b, __NVPTX_ADDED(__Word) __c)
  __NVPTX_DP(__viadd##__Op##_##__Suffix##_relu, __Word, __Lane, __IsMax,
             __l.__relu(__l.__pick(__l.__add(__a, __b), __c)),
             __NVPTX_ADDED(__Word) __b, __NVPTX_ADDED(__Word) __c)
</%block>\

<%block filter="macro">\
#define __NVPTX_DP_ONE_LANE(__Op, __Suffix, __Word, __IsMax)
  __NVPTX_DP_PLAIN(__Op, __Suffix, __Word, __Word, __IsMax)
  __NVPTX_DP(__vib##__Op##_##__Suffix, __Word, __Word, __IsMax,
             (*__first.__value = __l.__is_first(__a, __b),
              __l.__pick(__a, __b)),
             __NVPTX_ADDED(__Word) __b, __NVPTX_ADDED(bool *) __first)
</%block>\

<%block filter="macro">\
#define __NVPTX_DP_TWO_LANES(__Op, __Suffix, __Lane, __IsMax)
  __NVPTX_DP_PLAIN(__Op, __Suffix, unsigned, __Lane, __IsMax)
  __NVPTX_DP(__vib##__Op##_##__Suffix, unsigned, __Lane, __IsMax,
             (*__high.__value = __l.__is_first(__a >> 16, __b >> 16),
              *__low.__value = __l.__is_first(__a, __b),
              __l.__pick(__a, __b)),
             __NVPTX_ADDED(unsigned) __b, __NVPTX_ADDED(bool *) __high,
             __NVPTX_ADDED(bool *) __low)
</%block>\
% for op, is_max in (("max", "true"), ("min", "false")):

__NVPTX_DP_ONE_LANE(${op}, s32, int, ${is_max})
__NVPTX_DP_ONE_LANE(${op}, u32, unsigned, ${is_max})
__NVPTX_DP_TWO_LANES(${op}, s16x2, short, ${is_max})
__NVPTX_DP_TWO_LANES(${op}, u16x2, unsigned short, ${is_max})
__NVPTX_DP_RELU(${op}, s32, int, int, ${is_max})
__NVPTX_DP_RELU(${op}, s16x2, unsigned, short, ${is_max})
% endfor

% for suffix in ("", "_PLAIN", "_RELU", "_ONE_LANE", "_TWO_LANES"):
#undef __NVPTX_DP${suffix}
% endfor
#endif // CUDA_VERSION >= 12000
</%def>\
