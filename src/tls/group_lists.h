#pragma once

#include <openssl/types.h>

#include <string>

#include "model/cell.h"
#include "tls/library.h"

namespace pqshake::tls {

// Lists in the syntax of SSL_CTX_set1_groups_list(3). All of these throw `InputError`.

[[nodiscard]] std::string format_client_group_list(const Library& library, const HandshakeSpec& spec);
[[nodiscard]] std::string format_server_group_list(const Library& library, const HandshakeSpec& spec);
void set_groups(SSL_CTX* context, const std::string& list);

}  // namespace pqshake::tls
