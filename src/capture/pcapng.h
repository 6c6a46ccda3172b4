#pragma once

#include <cstdint>

// Constants of the pcapng format (draft-ietf-opsawg-pcapng).
namespace pqshake::capture::pcapng {

enum class BlockType : std::uint32_t {
  section_header = 0x0a0d0d0a,
  interface = 1,
  old_packet = 2,
  simple_packet = 3,
  enhanced_packet = 6,
  secrets = 10,
};

inline constexpr std::uint32_t byte_order_magic = 0x1a2b3c4d;
inline constexpr std::uint32_t tls_key_log = 0x544c534b;  // "TLSK".
inline constexpr std::uint16_t raw_ip = 101;
inline constexpr std::uint32_t framing_bytes = 12;  // A block's type, and its length before and after it.

}  // namespace pqshake::capture::pcapng
