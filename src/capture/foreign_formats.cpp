#include "capture/foreign_formats.h"

#include <algorithm>
#include <array>
#include <format>

namespace pqshake::capture {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view magic;
  std::string_view description;
  std::string_view command;  // A format string for the path.
  std::size_t magic_offset = 0;
};

constexpr std::string_view editcap_command = "editcap -F pcapng {} out.pcapng";

constexpr std::array foreign_formats{
    ForeignFormat{"\xfd\x37zXZ", "compressed with xz", "xz -dc {} | pqshake inspect -"},
    ForeignFormat{"BZh", "compressed with bzip2", "bzip2 -dc {} | pqshake inspect -"},
    ForeignFormat{"\x02\x21\x4c\x18", "compressed in LZ4's legacy format", "lz4 -dc {} | pqshake inspect -"},
    ForeignFormat{"\x1f\x9d", "compressed with compress", "gzip -dc {} | pqshake inspect -"},
    ForeignFormat{"\x1f\x8b", "compressed twice", "gzip -dc {} | pqshake inspect -"},
    ForeignFormat{"PK\3\4", "a ZIP archive", "unzip {}"},
    ForeignFormat{"7z\xbc\xaf", "a 7-Zip archive", "7z x {}"},
    ForeignFormat{"ustar", "a tar archive", "tar -xf {}", 257},
    ForeignFormat{"MSCF", "a Windows cabinet archive", "cabextract {}"},
    ForeignFormat{"GMBU", "a Network Monitor capture", editcap_command},
    ForeignFormat{"RTSS", "a Network Monitor capture", editcap_command},
    ForeignFormat{"snoop\0\0\0"sv, "a snoop capture", editcap_command},
    ForeignFormat{"XCP\0"sv, "a NetXRay capture", editcap_command},
    ForeignFormat{"TRSNIFF data", "a Sniffer capture", editcap_command},
    ForeignFormat{"\177ver", "an OmniPeek capture", editcap_command},
    ForeignFormat{"iptrace ", "an AIX iptrace capture", editcap_command},
    ForeignFormat{"ObserverPktBuffer", "an Observer capture", editcap_command},
};

/// Quotes `path` for a POSIX shell unless it consists of characters that need no quoting.
std::string quote_path(std::string_view path) {
  if (path.find_first_of(" '\"\\$&;|<>()*?[]{}!#~`") == std::string_view::npos) return std::string{path};
  std::string quoted = "'";
  for (const char letter : path) quoted += letter == '\'' ? "'\\''"sv : std::string_view{&letter, 1};
  return quoted + "'";
}

/// An ETL file has no magic number. Its first buffer has a 72-byte header, and then a system trace header.
bool is_event_trace_log(std::string_view text) {
  return text.size() >= 76 && (text.substr(72, 4) == "\2\0\2\xc0"sv || text.substr(72, 4) == "\2\0\1\xc0"sv);
}

}  // namespace

std::string suggest_conversion(ByteView prefix, std::string_view path) {
  if (prefix.empty()) return "it is empty";
  const std::string text{prefix.begin(), prefix.end()};
  const std::string quoted_path = quote_path(path);
  for (const ForeignFormat& format : foreign_formats) {
    if (!std::string_view{text}.substr(std::min(format.magic_offset, text.size())).starts_with(format.magic)) continue;
    return std::format("it is {}; run `{}`", format.description,
                       std::vformat(format.command, std::make_format_args(quoted_path)));
  }
  if (is_event_trace_log(text) || path.ends_with(".etl")) {
    return std::format(
        "it is a Windows event trace; run `pktmon etl2pcap {0}`, or `etl2pcapng {0} out.pcapng` if netsh wrote it",
        quoted_path);
  }
  if (text.starts_with("\xff\xfe")) {
    return "it is UTF-16 text, as PowerShell's `>` writes; capture again with `-w FILE` in place of the redirection";
  }
  if (text.starts_with("\xd4\xc3\xb2\xa1") || text.starts_with("\xa1\xb2\xc3\xd4") || text.starts_with("\n\r\r\n")) {
    return "its file header is incomplete or corrupt";
  }
  return std::format("if Wireshark opens it, run `{}`; otherwise capture with `tcpdump -w FILE`",
                     std::format(editcap_command, quoted_path));
}

}  // namespace pqshake::capture
