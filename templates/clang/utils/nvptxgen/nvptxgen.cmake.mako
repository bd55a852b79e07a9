<%namespace file="/banner.mako" import="banner"/>\
${banner(command, "# ")}
<%text>#
# Include this at the end of clang's CMakeLists.txt for a check-nvptxgen target.
# Without nvptxgen there is no such target, and the build is as before.

find_program(NVPTXGEN nvptxgen)
set(NVPTXGEN_AUDIT_FLAGS "" CACHE STRING "More arguments for nvptxgen audit")

if(NVPTXGEN)
  set(nvptxgen_tools --llvm-bin "$<TARGET_FILE_DIR:clang>")
  separate_arguments(nvptxgen_audit_flags NATIVE_COMMAND "${NVPTXGEN_AUDIT_FLAGS}")
  add_custom_target(check-nvptxgen
    COMMAND "${NVPTXGEN}" sync --check ${nvptxgen_tools}
    COMMAND "${NVPTXGEN}" check ${nvptxgen_tools}
    COMMAND "${NVPTXGEN}" audit ${nvptxgen_tools} ${nvptxgen_audit_flags}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Checking the NVPTX builtins"
    USES_TERMINAL
    VERBATIM)
  add_dependencies(check-nvptxgen clang)
  # nvptxgen reads prototypes through the libclang beside that clang.
  if(TARGET libclang)
    add_dependencies(check-nvptxgen libclang)
  endif()
endif()
</%text>\
