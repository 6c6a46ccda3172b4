#include "model/synthetic_algorithms.h"

#include <algorithm>

namespace pqshake {

std::vector<std::string> list_modelled_algorithms(const HandshakeSpec& spec) {
  std::vector<std::string> names;
  const auto add_if_synthetic = [&](const std::string& name) {
    // Settings hold canonical names, and only the label of a file has a dot or a slash.
    const bool is_synthetic =
        name.starts_with("kem-") || name.contains("_kem-") || name.starts_with("sig-") || name.starts_with("fndsa");
    if (is_synthetic && name.find_first_of("./") == std::string::npos && !std::ranges::contains(names, name))
      names.push_back(name);
  };
  std::ranges::for_each(spec.shares, add_if_synthetic);
  for (const auto& tuple : spec.server_groups) std::ranges::for_each(tuple, add_if_synthetic);
  for (const std::string& kind : {spec.cert, spec.rekey, spec.client_cert}) add_if_synthetic(kind);
  std::ranges::for_each(spec.issuers, add_if_synthetic);
  const auto chain = spec.files.find("cert");
  if (chain != spec.files.end() && spec.rekey.empty() && chain->second.description.contains(modelled_marker))
    names.emplace_back("an algorithm of the chain that OpenSSL lacks");
  if (spec.merkle_cert != MerkleCertificate::none)
    names.emplace_back(spec.merkle_cert == MerkleCertificate::landmark ? "merkle_cert landmark"
                                                                       : "merkle_cert standalone");
  return names;
}

}  // namespace pqshake
