#include "hqc/kernel.h"

#include <sys/auxv.h>

#include <cstdlib>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "hqc/kernels/kernels.h"

namespace pqshake::hqc {

std::vector<const Kernel*> supported_kernels() {
  std::vector<const Kernel*> kernels;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("vpclmulqdq") && __builtin_cpu_supports("gfni")) {
    kernels.push_back(&avx512_kernel);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("pclmul")) kernels.push_back(&avx2_kernel);
#elif defined(__aarch64__)
  if (getauxval(AT_HWCAP) & HWCAP_PMULL) kernels.push_back(&neon_pmull_kernel);
  kernels.push_back(&neon_kernel);
#endif
  kernels.push_back(&portable_kernel);
  return kernels;
}

const Kernel& chosen_kernel() {
  const char* variable = std::getenv("PQSHAKE_HQC_KERNEL");
  const std::string wanted = normalize_name(variable ? trim_whitespace(variable) : "");
  std::string choices;
  for (const Kernel* kernel : supported_kernels()) {
    if (wanted.empty() || wanted == normalize_name(kernel->name)) return *kernel;
    choices.append(choices.empty() ? "" : ", ").append(kernel->name);
  }
  throw InputError{"PQSHAKE_HQC_KERNEL is \"" + escape_control_characters(variable) +
                   "\", which is not an HQC kernel that this processor can run; unset it, or choose from: " + choices};
}

}  // namespace pqshake::hqc
