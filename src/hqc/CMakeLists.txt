pqshake_library(hqc pqshake_base OpenSSL::Crypto)
set_target_properties(pqshake_hqc PROPERTIES UNITY_BUILD OFF)

# Optimised in every preset: a library function left out of line here could be shared with a lesser processor.
target_compile_options(pqshake_hqc PRIVATE -O2)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(kernels/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mpclmul")
  set_source_files_properties(kernels/avx512.cpp PROPERTIES COMPILE_OPTIONS "-mavx512bw;-mavx512vl;-mvpclmulqdq;-mgfni")
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set_source_files_properties(kernels/neon_pmull.cpp PROPERTIES COMPILE_OPTIONS -march=armv8-a+crypto)
endif()
