#include "capture/input_stream.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <format>
#include <utility>

namespace pqshake::capture {

ByteSpan InputStream::Buffer::reserve_space() {
  constexpr std::size_t chunk_bytes = std::size_t{128} << 10U;
  if (begin > 0) std::memmove(storage.data(), storage.data() + begin, end - begin);
  end -= std::exchange(begin, 0);
  if (storage.size() < end + chunk_bytes) storage.resize(end + chunk_bytes);
  return ByteSpan{storage}.subspan(end);
}

InputStream::InputStream(File file, DecompressionLimit limit) : file_{std::move(file)}, limit_{limit} {
  decompressor_ = create_decompressor(peek_bytes(compression_magic_bytes));
  if (decompressor_) std::swap(compressed_, buffer_);
}

void InputStream::fill_buffer(std::size_t count) {
  while (buffer_.get_data().size() < count && !failure_) {
    if (!(decompressor_ ? decompress_chunk() : read_chunk(buffer_))) return;
  }
}

bool InputStream::read_chunk(Buffer& destination) {
  if (is_at_file_end_) return false;
  const ByteSpan space = destination.reserve_space();
  // fread would wait until a pipe has filled `space`. It serves only memory streams, which have no descriptor.
  const int descriptor = ::fileno(file_.get());
  const ssize_t count = descriptor >= 0 ? TEMP_FAILURE_RETRY(::read(descriptor, space.data(), space.size()))
                                        : static_cast<ssize_t>(std::fread(space.data(), 1, space.size(), file_.get()));
  if (count < 0) failure_ = {ReadFailure::Kind::truncated, std::format("read failed: {}", std::strerror(errno))};
  is_at_file_end_ = count <= 0;
  if (!is_at_file_end_) destination.end += count;
  return !is_at_file_end_;
}

bool InputStream::decompress_chunk() {
  const auto progress = decompressor_->decompress_chunk(compressed_.get_data(), buffer_.reserve_space());
  compressed_.begin += progress.consumed_bytes;
  buffer_.end += progress.produced_bytes;
  compressed_bytes_ += progress.consumed_bytes;
  decompressed_bytes_ += progress.produced_bytes;

  const std::string_view format = decompressor_->get_format_name();
  if (!progress.error.empty()) {
    failure_ = {ReadFailure::Kind::corrupt,
                std::format("{} decompression failed at byte {}: {}", format, compressed_bytes_, progress.error)};
  } else if (decompressed_bytes_ > std::max(limit_.minimum_bytes, limit_.max_ratio * compressed_bytes_)) {
    failure_ = {ReadFailure::Kind::limit_exceeded,
                std::format("the {} data expands to more than {} MiB and {} times its size; decompress it first",
                            format, limit_.minimum_bytes >> 20U, limit_.max_ratio)};
  } else if (progress.consumed_bytes > 0 || progress.produced_bytes > 0) {
    is_at_frame_end_ = progress.is_at_frame_end;
    return true;
  } else if (read_chunk(compressed_)) {
    return true;
  } else if (!is_at_frame_end_ && !failure_) {
    failure_ = {ReadFailure::Kind::truncated,
                std::format("the {} data is incomplete, and ends at byte {}", format, compressed_bytes_)};
  }
  return false;
}

}  // namespace pqshake::capture
