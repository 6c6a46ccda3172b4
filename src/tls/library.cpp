#include "tls/library.h"

#include <openssl/core_names.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <map>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "base/synthetic_groups.h"
#include "base/text.h"
#include "model/tls_constants.h"
#include "tls/openssl.h"
#include "tls/slh_dsa.h"
#include "tls/synthetic_provider.h"

namespace pqshake::tls {
namespace {

namespace fs = std::filesystem;

fs::path find_own_module() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/ossl-modules/pqshake.so";
}

OSSL_PROVIDER* load_provider(OSSL_LIB_CTX* context, const std::string& module) {
  // OpenSSL looks for a relative path in its own directory of modules; users mean the current one. A bare name, such as
  // "default", must never load a file from there.
  const bool is_path = module.contains('/') || module.ends_with(".so");
  if (is_path && !fs::is_regular_file(module)) {
    throw InputError{std::format("provider: there is no file '{}'", escape_control_characters(module))};
  }
  OSSL_PROVIDER* provider = OSSL_PROVIDER_load(context, (is_path ? fs::absolute(module).string() : module).c_str());
  if (!provider) {
    throw InputError{std::format("provider: cannot load '{}' ({}). Give the path of a provider module built for {}",
                                 escape_control_characters(module), take_openssl_error(),
                                 OpenSSL_version(OPENSSL_VERSION))};
  }
  return provider;
}

std::optional<std::string> get_parameter(const OSSL_PROVIDER* provider, const char* key) {
  char* text = nullptr;
  std::array query{OSSL_PARAM_construct_utf8_ptr(key, &text, 0), OSSL_PARAM_construct_end()};
  if (!provider || !OSSL_PROVIDER_get_params(provider, query.data()) || !text) return std::nullopt;
  return text;
}

// provider-base(7), "TLS-GROUP Capability". A limit of 0 means none, and -1 that the group is not for TLS.
int collect_tls13_group(const OSSL_PARAM* capability, void* found) {
  const char* name = nullptr;
  unsigned id = 0;
  int newest = -1;
  unsigned is_kem = 0;
  OSSL_PARAM_get_uint(OSSL_PARAM_locate_const(capability, OSSL_CAPABILITY_TLS_GROUP_IS_KEM), &is_kem);
  OSSL_PARAM_get_utf8_string_ptr(OSSL_PARAM_locate_const(capability, OSSL_CAPABILITY_TLS_GROUP_NAME), &name);
  OSSL_PARAM_get_uint(OSSL_PARAM_locate_const(capability, OSSL_CAPABILITY_TLS_GROUP_ID), &id);
  OSSL_PARAM_get_int(OSSL_PARAM_locate_const(capability, OSSL_CAPABILITY_TLS_GROUP_MAX_TLS), &newest);
  if (name && (newest == 0 || newest >= TLS1_3_VERSION)) {
    static_cast<std::vector<AvailableGroup>*>(found)->push_back(
        {.name = name, .id = static_cast<GroupId>(id), .is_post_quantum = is_kem != 0});
  }
  return 1;
}

// OpenSSL has no accessor for its default list, so read it from a hello.
protocol::Message read_default_offer(OSSL_LIB_CTX* library) {
  constexpr std::string_view attempt = "read OpenSSL's default groups";
  const auto context = take_ownership(SSL_CTX_new_ex(library, nullptr, TLS_client_method()), attempt);
  const auto client = take_ownership(SSL_new(context.get()), attempt);
  SSL_set_bio(client.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_connect(client.get());
  const std::uint8_t* record = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(SSL_get_wbio(client.get()), &record));
  require_success(size > record_header_bytes, attempt);
  return protocol::parse_message(ByteView{record, size}.subspan(record_header_bytes), false);
}

const AvailableGroup& get_synthetic_group(const Group& group) {
  static std::mutex mutex;
  static std::map<GroupId, AvailableGroup> groups;
  const std::scoped_lock lock{mutex};
  return groups.try_emplace(group.id, std::string{group.name}, group.id, true).first->second;
}

}  // namespace

const Library& Library::load_with_provider(const std::string& provider) {
  static std::mutex mutex;
  // Never freed: OpenSSL's own clean-up at exit may run first.
  static auto& loaded = *new std::map<std::string, Library>;
  const std::scoped_lock lock{mutex};
  if (!loaded.contains(provider)) loaded.emplace(provider, Library{provider});
  return loaded.at(provider);
}

Library::Library(const std::string& provider) : foreign_{provider} {
  require_success(OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1, "start OpenSSL");
  std::unique_ptr<OSSL_LIB_CTX, decltype(&OSSL_LIB_CTX_free)> context{OSSL_LIB_CTX_new(), OSSL_LIB_CTX_free};
  require_success(context != nullptr, "start OpenSSL");
  if (!provider.empty()) {
    second_ = load_provider(context.get(), provider);
  } else if (fs::exists(find_own_module())) {
    second_ = load_provider(context.get(), find_own_module());
  }
  context_ = context.release();
  const OSSL_PROVIDER* standard = load_provider(context_, "default");
  add_slh_dsa_schemes(context_, standard);
  add_synthetic_provider(context_);

  // Whoever names a provider wants to measure it, even where OpenSSL has the same algorithm.
  const std::string properties = std::format("{}{}", without_slh_dsa, provider.empty() ? "" : ",?provider!=default");
  require_success(EVP_set_default_properties(context_, properties.c_str()) == 1, "choose among providers");

  add_groups(standard);
  if (second_) add_groups(second_);
  default_offer_ = read_default_offer(context_);
}

void Library::add_groups(const OSSL_PROVIDER* provider) {
  std::vector<AvailableGroup> offered;
  OSSL_PROVIDER_get_capabilities(provider, "TLS-GROUP", collect_tls13_group, &offered);
  for (AvailableGroup& group : offered) {
    if (const Group* known = find_group(group.name)) {
      group.name = known->name;
      group.is_post_quantum = known->is_post_quantum();
    }
    if (std::ranges::count(groups_, group.id, &AvailableGroup::id) == 0) groups_.push_back(std::move(group));
  }
}

const AvailableGroup& Library::get_group(std::string_view name) const {
  const std::string expected = normalize_name(name);
  const Group* known = find_group(name);
  auto found = std::ranges::find_if(groups_, [&](const AvailableGroup& group) {
    const auto code = std::to_underlying(group.id);
    return normalize_name(group.name) == expected || std::to_string(code) == expected ||
           std::format("{:#06x}", code) == expected;
  });
  if (known && find_synthetic_group(known->id)) return get_synthetic_group(*known);
  if (found == groups_.end() && known) found = std::ranges::find(groups_, known->id, &AvailableGroup::id);
  if (found != groups_.end()) return *found;

  if (known && !foreign_.empty()) {
    throw InputError{
        std::format("neither OpenSSL nor the provider '{}' has the group {}; that provider takes the "
                    "place of pqshake's own",
                    escape_control_characters(foreign_), known->name)};
  }
  if (known && known->source == Group::Implementation::pqshake) {
    throw InputError{std::format("the group {} needs pqshake's provider, which belongs at {}", known->name,
                                 find_own_module().string())};
  }
  if (known) {
    throw InputError{std::format("OpenSSL {} has no TLS 1.3 group {}: name a provider that has it",
                                 OpenSSL_version(OPENSSL_VERSION_STRING), known->name)};
  }
  std::vector<std::string_view> names(groups_.size());
  std::ranges::transform(groups_, names.begin(), &AvailableGroup::name);
  throw InputError{std::format("unknown group '{}': did you mean {}?", escape_control_characters(name),
                               find_nearest_spelling(name, names))};
}

std::string Library::get_name(GroupId id) const {
  const auto found = std::ranges::find(groups_, id, &AvailableGroup::id);
  return found == groups_.end() ? get_group_name(id) : found->name;
}

Description Library::describe_providers() const {
  std::string providers = "default";
  if (second_) {
    providers +=
        std::format(", {} {}", get_parameter(second_, OSSL_PROV_PARAM_NAME).value_or(fs::path{foreign_}.filename()),
                    get_parameter(second_, OSSL_PROV_PARAM_VERSION).value_or("(no version)"));
  }
  Description facts{{"openssl", OpenSSL_version(OPENSSL_VERSION)},
                    {"openssl_cpu", OpenSSL_version(OPENSSL_CPU_INFO)},
                    {"providers", providers}};
  if (const auto revision = get_parameter(second_, "hqc-revision")) facts.emplace_back("hqc_revision", *revision);
  if (const auto kernel = get_parameter(second_, "hqc-kernel")) facts.emplace_back("hqc_kernel", *kernel);
  return facts;
}

Description describe_library(const std::string& provider) {
  return Library::load_with_provider(provider).describe_providers();
}

const std::vector<AvailableGroup>& get_available_groups(const std::string& provider) {
  return Library::load_with_provider(provider).get_groups();
}

}  // namespace pqshake::tls
