// The driver passes on each added GPU architecture, and picks the PTX version
// of each added CUDA release.
//
// REQUIRES: nvptx-registered-target
// UNSUPPORTED: system-windows
% for sm in sms:
<% prefix = "SM" + sm.version.upper() %>\

// RUN: %clang -### --target=x86_64-linux-gnu -c --cuda-gpu-arch=${sm} ${"\\"}
// RUN:   -nocudainc -nocudalib %s 2>&1 | FileCheck --check-prefix=${prefix} %s
// ${prefix}: "-triple" "nvptx64-nvidia-cuda"
// ${prefix}-SAME: "-target-cpu" "${sm}"
// RUN: %clang -E -dM --target=x86_64-linux-gnu --cuda-device-only ${"\\"}
// RUN:   --cuda-gpu-arch=${sm} -nocudainc -nocudalib %s -o - ${"\\"}
// RUN:   | FileCheck --check-prefix=MACROS-${prefix} %s
% if sm.suffix == "a":
// MACROS-${prefix}-DAG: #define __CUDA_ARCH_FEAT_SM${sm.number}_ALL 1
% endif
// MACROS-${prefix}-DAG: #define __CUDA_ARCH__ ${sm.number}0
% endfor
% for cuda, (sm, ptx) in releases:
<% sdk = f"%t/cuda-{cuda}" %>\

// RUN: mkdir -p ${sdk}/bin ${sdk}/include ${sdk}/lib64
// RUN: echo "#define CUDA_VERSION ${cuda.macro_value}" > ${sdk}/include/cuda.h
// RUN: echo "CUDA Version ${cuda}.0" > ${sdk}/version.txt
// RUN: mkdir -p ${sdk}/nvvm/libdevice
// RUN: touch ${sdk}/nvvm/libdevice/libdevice.10.bc
// RUN: %clang -### --target=x86_64-linux-gnu -c --cuda-gpu-arch=${sm} ${"\\"}
// RUN:   --cuda-path=${sdk} %s 2>&1 | FileCheck --check-prefix=CUDA${cuda.digits} %s
// CUDA${cuda.digits}: "-triple" "nvptx64-nvidia-cuda"
// CUDA${cuda.digits}-SAME: "-target-feature" "+${ptx}"
% endfor
