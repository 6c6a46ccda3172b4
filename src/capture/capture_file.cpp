#include "capture/capture_file.h"

#include <unistd.h>

#include <cstring>
#include <format>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "capture/foreign_formats.h"
#include "capture/link_layer.h"

namespace pqshake::capture {

File open_capture(const std::filesystem::path& path) {
  const std::string name = escape_control_characters(path.string());
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    throw InputError{std::format("{} is a directory, not a capture", name)};
  }
  File file{path == "-" ? ::fdopen(::dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe")};
  if (!file) throw InputError{std::format("cannot read {}: {}", name, std::strerror(errno))};
  return file;
}

CaptureFile::CaptureFile(File file, std::string name, KeyLog& keys)
    : name_{std::move(name)}, input_{std::move(file)}, reader_{create_pcap_reader(input_)} {
  if (!reader_) reader_ = create_pcapng_reader(input_, keys);
  if (reader_) return;
  const ByteView prefix = input_.peek_bytes(format_detection_bytes);
  if (input_.get_failure() && prefix.size() < format_detection_bytes) {
    throw InputError{std::format("cannot read {}: {}", name_, input_.get_failure()->reason)};
  }
  throw InputError{std::format("{} is not a pcap or pcapng capture: {}", name_,
                               suggest_conversion(prefix, name_ == "standard input" ? "FILE" : name_))};
}

std::optional<Frame> CaptureFile::read_frame() {
  if (next_packet_index_ == packets_.size() && !read_packets()) return std::nullopt;
  Frame frame{.number = frame_count_, .time = last_time_};
  if (!packets_.empty()) frame.ip_packet = packets_[next_packet_index_++];
  return frame;
}

bool CaptureFile::read_packets() {
  if (!reader_) return false;
  const PacketReader::Result result = reader_->read_frame();
  if (!result || !*result) {
    // A failure of the stream is the cause of any truncation that the reader then reports.
    if (input_.get_failure() && (result || result.error().kind == ReadFailure::Kind::truncated)) {
      record_damage(*input_.get_failure());
    } else if (!result) {
      record_damage(result.error());
    }
    reader_.reset();
    return false;
  }
  last_time_ = (*result)->time;
  if (++frame_count_ == 1) first_time_ = last_time_;
  packets_ = decapsulator_.extract_packets(**result);
  next_packet_index_ = 0;
  return true;
}

void CaptureFile::record_damage(const ReadFailure& failure) {
  const std::string_view state = failure.kind == ReadFailure::Kind::truncated ? "is cut off"
                                 : failure.kind == ReadFailure::Kind::corrupt ? "is damaged"
                                                                              : "exceeds a limit";
  damage_ = std::format("{} {} after packet {}, {:.3f} s into the capture ({})", name_, state, frame_count_,
                        to_seconds(last_time_ - first_time_), failure.reason);
}

void CaptureFile::require_known_link() const {
  const auto link_type = decapsulator_.find_unsupported_link_type(frame_count_);
  if (!link_type) return;
  throw InputError{std::format(
      "{} has {}, which pqshake cannot read: capture on an Ethernet, Wi-Fi, loopback or tunnel interface, or with "
      "`tcpdump -i any`",
      name_, describe_link_type(*link_type))};
}

}  // namespace pqshake::capture
