#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "capture/decapsulator.h"
#include "capture/dissector.h"
#include "capture/input_stream.h"
#include "capture/key_log.h"
#include "capture/packet_reader.h"

namespace pqshake::capture {

/// `-` is standard input. Throws `InputError`.
[[nodiscard]] File open_capture(const std::filesystem::path& path);

/// Yields the innermost IP packets of a pcap or pcapng file, which may be compressed and may be a pipe.
class CaptureFile {
 public:
  /// Secrets in the file are added to `keys` as they are read. Throws `InputError`, with `name`, for any other format.
  CaptureFile(File file, std::string name, KeyLog& keys);
  CaptureFile(const CaptureFile&) = delete;
  CaptureFile& operator=(const CaptureFile&) = delete;

  /// Valid until the next call. A frame that contains or completes no IP packet has an empty `ip_packet`, and a frame
  /// that contains several is returned once for each.
  [[nodiscard]] std::optional<Frame> read_frame();

  /// Takes the latest frame, which must have an `ip_packet`, out of the unread counts.
  void mark_frame_read() { decapsulator_.mark_packet_read(next_packet_index_ - 1); }

  [[nodiscard]] std::uint64_t get_frame_count() const { return frame_count_; }
  /// Why the file could not be read to its end, and where.
  [[nodiscard]] const std::optional<std::string>& get_damage() const { return damage_; }
  /// Counts the frames that yielded no TCP segment, by protocol or reason. Reassembled fragments are not counted.
  [[nodiscard]] std::map<std::string, std::uint64_t> get_unread_counts() const {
    return decapsulator_.get_unread_counts();
  }
  /// Throws `InputError` if frames were read, and all had an unsupported link type.
  void require_known_link() const;

 private:
  /// Returns false at the end of the file.
  bool read_packets();
  void record_damage(const ReadFailure& failure);

  std::string name_;
  InputStream input_;
  std::unique_ptr<PacketReader> reader_;  // Null after the end of the file.
  Decapsulator decapsulator_;
  std::span<const ByteView> packets_;  // Of the current frame.
  std::size_t next_packet_index_ = 0;
  std::uint64_t frame_count_ = 0;
  Duration first_time_{};
  Duration last_time_{};
  std::optional<std::string> damage_;
};

}  // namespace pqshake::capture
