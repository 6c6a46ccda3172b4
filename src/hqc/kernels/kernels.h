#pragma once

#include "hqc/kernel.h"

namespace pqshake::hqc {

// Each is defined only on its own architecture, and may be used only if `supported_kernels` lists it.
extern const Kernel portable_kernel;
extern const Kernel avx2_kernel;
extern const Kernel avx512_kernel;
extern const Kernel neon_kernel;
extern const Kernel neon_pmull_kernel;

}  // namespace pqshake::hqc
