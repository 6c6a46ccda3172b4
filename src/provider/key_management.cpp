#include <openssl/core_names.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "base/error.h"
#include "provider/operations.h"

// Keys are ephemeral: a private key cannot be exported, so none can be stored.
namespace pqshake::provider {
namespace {

KeyHandle& handle_of(void* data) { return *static_cast<KeyHandle*>(data); }

template <std::size_t Index>
void* new_key(void* provider) {
  return new (std::nothrow) KeyHandle{&static_cast<Provider*>(provider)->algorithm(Index)};
}

void free_key(void* data) { delete static_cast<KeyHandle*>(data); }

struct Generation {
  Algorithm* algorithm;
  int selection;
};

template <std::size_t Index>
void* begin_generation(void* provider, int selection, const OSSL_PARAM* /*params*/) {
  return new (std::nothrow) Generation{&static_cast<Provider*>(provider)->algorithm(Index), selection};
}

void end_generation(void* generation) { delete static_cast<Generation*>(generation); }

// libssl names the group, which the algorithm already implies.
int set_generation_params(void* /*generation*/, const OSSL_PARAM* /*params*/) { return 1; }

const OSSL_PARAM* generation_params(void* /*generation*/, void* /*provider*/) {
  static const OSSL_PARAM params[]{OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, nullptr, 0), OSSL_PARAM_END};
  return params;
}

/// A server generates only parameters, as the empty key that will hold the client's share.
void* generate(void* data, OSSL_CALLBACK* /*progress*/, void* /*argument*/) {
  const Generation& generation = *static_cast<Generation*>(data);
  Algorithm& algorithm = *generation.algorithm;
  return algorithm.core().guard([&] {
    const bool wants_key = generation.selection & OSSL_KEYMGMT_SELECT_KEYPAIR;
    return new KeyHandle{&algorithm, wants_key ? algorithm.combiner().generate() : nullptr};
  });
}

int has(const void* data, int selection) {
  if (!data) return 0;
  const auto& key = static_cast<const KeyHandle*>(data)->key;
  if (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) return key && key->is_private();
  return key || !(selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY);
}

int match(void* first, void* second, int selection) {
  const KeyHandle& a = handle_of(first);
  const KeyHandle& b = handle_of(second);
  if (a.algorithm != b.algorithm) return 0;
  if (!(selection & OSSL_KEYMGMT_SELECT_KEYPAIR)) return 1;
  return a.key && b.key && std::ranges::equal(a.key->client_share(), b.key->client_share());
}

void* duplicate(void* data, int selection) {
  const KeyHandle& handle = handle_of(data);
  return handle.algorithm->core().guard([&] {
    KeyHandle copy{handle.algorithm};
    if (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) {
      copy.key = handle.key;
    } else if (handle.key && selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) {
      copy.key = handle.algorithm->combiner().parse(handle.key->client_share());
    }
    return new KeyHandle{std::move(copy)};
  });
}

int set_share(KeyHandle& handle, const OSSL_PARAM* param) {
  return handle.algorithm->core().guard([&] {
    const void* bytes = nullptr;
    std::size_t size = 0;
    if (!param || !OSSL_PARAM_get_octet_string_ptr(param, &bytes, &size)) throw Error{"no public key was given"};
    handle.key = handle.algorithm->combiner().parse({static_cast<const std::uint8_t*>(bytes), size});
    return 1;
  });
}

int set_params(void* data, const OSSL_PARAM* params) {
  const OSSL_PARAM* share = OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY);
  return !share || set_share(handle_of(data), share);
}

const OSSL_PARAM* settable_params(void* /*provider*/) {
  static const OSSL_PARAM params[]{OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, nullptr, 0),
                                   OSSL_PARAM_END};
  return params;
}

int get_params(void* data, OSSL_PARAM* params) {
  const auto& [algorithm, key] = handle_of(data);
  for (const char* name : {OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, OSSL_PKEY_PARAM_PUB_KEY}) {
    OSSL_PARAM* asked = OSSL_PARAM_locate(params, name);
    if (!asked || !key) continue;
    if (!OSSL_PARAM_set_octet_string(asked, key->client_share().data(), key->client_share().size())) return 0;
  }
  const Group& group = algorithm->group();
  return answer_number(params, OSSL_PKEY_PARAM_BITS, 8 * group.get_client_share_bytes()) &&
         answer_number(params, OSSL_PKEY_PARAM_SECURITY_BITS, group.security_bits) &&
         answer_number(params, OSSL_PKEY_PARAM_MAX_SIZE, group.get_server_share_bytes());
}

const OSSL_PARAM* gettable_params(void* /*provider*/) {
  static const OSSL_PARAM params[]{
      OSSL_PARAM_int(OSSL_PKEY_PARAM_BITS, nullptr),
      OSSL_PARAM_int(OSSL_PKEY_PARAM_SECURITY_BITS, nullptr),
      OSSL_PARAM_int(OSSL_PKEY_PARAM_MAX_SIZE, nullptr),
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, nullptr, 0),
      OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, nullptr, 0),
      OSSL_PARAM_END,
  };
  return params;
}

int import_key(void* data, int selection, const OSSL_PARAM* params) {
  return !(selection & OSSL_KEYMGMT_SELECT_KEYPAIR) ||
         set_share(handle_of(data), OSSL_PARAM_locate_const(params, OSSL_PKEY_PARAM_PUB_KEY));
}

int export_key(void* data, int selection, OSSL_CALLBACK* callback, void* argument) {
  const auto& key = handle_of(data).key;
  OSSL_PARAM params[]{OSSL_PARAM_END, OSSL_PARAM_END};
  if (key && selection & OSSL_KEYMGMT_SELECT_PUBLIC_KEY) {
    const ByteView share = key->client_share();
    params[0] = OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, const_cast<std::uint8_t*>(share.data()),
                                                  share.size());
  }
  return callback(params, argument);
}

const OSSL_PARAM* portable_params(int /*selection*/) {
  static const OSSL_PARAM params[]{OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, nullptr, 0), OSSL_PARAM_END};
  return params;
}

using Constructors = std::pair<OSSL_FUNC_keymgmt_new_fn*, OSSL_FUNC_keymgmt_gen_init_fn*>;

auto functions_with(Constructors constructors) {
  return std::to_array<OSSL_DISPATCH>({
      dispatch(OSSL_FUNC_KEYMGMT_NEW, constructors.first),
      dispatch(OSSL_FUNC_KEYMGMT_FREE, free_key),
      dispatch(OSSL_FUNC_KEYMGMT_GEN_INIT, constructors.second),
      dispatch(OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS, set_generation_params),
      dispatch(OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS, generation_params),
      dispatch(OSSL_FUNC_KEYMGMT_GEN, generate),
      dispatch(OSSL_FUNC_KEYMGMT_GEN_CLEANUP, end_generation),
      dispatch(OSSL_FUNC_KEYMGMT_HAS, has),
      dispatch(OSSL_FUNC_KEYMGMT_MATCH, match),
      dispatch(OSSL_FUNC_KEYMGMT_DUP, duplicate),
      dispatch(OSSL_FUNC_KEYMGMT_SET_PARAMS, set_params),
      dispatch(OSSL_FUNC_KEYMGMT_SETTABLE_PARAMS, settable_params),
      dispatch(OSSL_FUNC_KEYMGMT_GET_PARAMS, get_params),
      dispatch(OSSL_FUNC_KEYMGMT_GETTABLE_PARAMS, gettable_params),
      dispatch(OSSL_FUNC_KEYMGMT_IMPORT, import_key),
      dispatch(OSSL_FUNC_KEYMGMT_IMPORT_TYPES, portable_params),
      dispatch(OSSL_FUNC_KEYMGMT_EXPORT, export_key),
      dispatch(OSSL_FUNC_KEYMGMT_EXPORT_TYPES, portable_params),
      OSSL_DISPATCH_END,
  });
}

template <std::size_t... Index>
auto function_tables(std::index_sequence<Index...> /*unused*/) {
  return std::array{functions_with({new_key<Index>, begin_generation<Index>})...};
}

}  // namespace

// OpenSSL does not tell a constructor which algorithm it was fetched for, so each needs functions of its own.
const OSSL_DISPATCH* key_management_functions(std::size_t index) {
  constexpr std::size_t most_groups = 32;
  static const auto tables = function_tables(std::make_index_sequence<most_groups>{});
  return tables.at(index).data();
}

}  // namespace pqshake::provider
