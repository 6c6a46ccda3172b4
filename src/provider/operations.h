#pragma once

#include <openssl/core.h>
#include <openssl/params.h>

#include <cstddef>
#include <memory>

#include "provider/combiner.h"
#include "provider/provider.h"

namespace pqshake::provider {

/// What an EVP_PKEY holds. It is empty until a key is generated or a peer's share is set.
struct KeyHandle {
  Algorithm* algorithm;
  std::shared_ptr<const GroupKey> key;
};

/// provider-keymgmt(7), for the provider's algorithm number `index`.
[[nodiscard]] const OSSL_DISPATCH* key_management_functions(std::size_t index);

/// provider-kem(7), for any of them.
[[nodiscard]] const OSSL_DISPATCH* kem_functions();

/// Sets the named parameter, if the caller asked for it.
[[nodiscard]] inline bool answer_number(OSSL_PARAM* params, const char* name, std::size_t value) {
  OSSL_PARAM* asked = OSSL_PARAM_locate(params, name);
  return !asked || OSSL_PARAM_set_size_t(asked, value);
}

}  // namespace pqshake::provider
