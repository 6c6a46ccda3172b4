#include "capture/decompressor.h"

#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "capture/header_fields.h"

namespace pqshake::capture {
namespace {

class GzipDecompressor final : public Decompressor {
 public:
  GzipDecompressor() {
    constexpr int gzip_wrapper_flag = 16;
    if (::inflateInit2(&stream_, MAX_WBITS + gzip_wrapper_flag) != Z_OK) throw std::bad_alloc{};
  }
  GzipDecompressor(const GzipDecompressor&) = delete;
  GzipDecompressor& operator=(const GzipDecompressor&) = delete;
  ~GzipDecompressor() override { ::inflateEnd(&stream_); }

  ChunkResult decompress_chunk(ByteView input, ByteSpan output) override {
    if (is_between_members_ && read_u8(input, 0) == 0) {  // gzip(1) also ignores zero padding after a member.
      const auto padding_end = std::ranges::find_if(input, [](std::uint8_t byte) { return byte != 0; });
      return {.consumed_bytes = static_cast<std::size_t>(padding_end - input.begin()), .is_at_frame_end = true};
    }
    stream_.next_in = const_cast<std::uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = output.data();
    stream_.avail_out = output.size();
    const int status = ::inflate(&stream_, Z_NO_FLUSH);
    is_between_members_ = status == Z_STREAM_END;
    ChunkResult progress{input.size() - stream_.avail_in, output.size() - stream_.avail_out, is_between_members_};
    if (is_between_members_) {
      ::inflateReset(&stream_);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      progress.error = stream_.msg != nullptr ? stream_.msg : ::zError(status);
    }
    return progress;
  }

  std::string_view get_format_name() const override { return "gzip"; }

 private:
  z_stream stream_{};
  bool is_between_members_ = false;
};

class ZstdDecompressor final : public Decompressor {
 public:
  ZstdDecompressor() {
    if (!context_) throw std::bad_alloc{};
  }

  ChunkResult decompress_chunk(ByteView input, ByteSpan output) override {
    // A call that fails does not report its output. Each call therefore gets one block, the size that the previous call
    // requested, so that corrupt data does not discard the blocks before it.
    ZSTD_inBuffer source{input.data(), std::min(input.size(), requested_bytes_), 0};
    ZSTD_outBuffer destination{output.data(), output.size(), 0};
    const std::size_t status = ::ZSTD_decompressStream(context_.get(), &destination, &source);
    if (::ZSTD_isError(status) != 0) return {.error = ::ZSTD_getErrorName(status)};
    requested_bytes_ = std::max<std::size_t>(status, 1);
    return {source.pos, destination.pos, status == 0};
  }

  std::string_view get_format_name() const override { return "zstd"; }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&::ZSTD_freeDCtx)> context_{::ZSTD_createDCtx(), ::ZSTD_freeDCtx};
  std::size_t requested_bytes_ = 1;
};

class Lz4Decompressor final : public Decompressor {
 public:
  Lz4Decompressor() {
    if (::LZ4F_isError(::LZ4F_createDecompressionContext(std::out_ptr(context_), LZ4F_VERSION)) != 0) {
      throw std::bad_alloc{};
    }
  }

  ChunkResult decompress_chunk(ByteView input, ByteSpan output) override {
    static constexpr std::uint8_t no_input = 0;  // The library does pointer arithmetic on its source.
    std::size_t consumed_bytes = std::min(input.size(), requested_bytes_);  // One block, as for zstd.
    std::size_t produced_bytes = output.size();
    const std::size_t status = ::LZ4F_decompress(context_.get(), output.data(), &produced_bytes,
                                                 input.empty() ? &no_input : input.data(), &consumed_bytes, nullptr);
    if (::LZ4F_isError(status) != 0) return {.error = ::LZ4F_getErrorName(status)};
    requested_bytes_ = std::max<std::size_t>(status, 1);
    return {consumed_bytes, produced_bytes, status == 0};
  }

  std::string_view get_format_name() const override { return "LZ4"; }

 private:
  std::unique_ptr<LZ4F_dctx, decltype(&::LZ4F_freeDecompressionContext)> context_{nullptr,
                                                                                  ::LZ4F_freeDecompressionContext};
  std::size_t requested_bytes_ = 1;
};

}  // namespace

std::unique_ptr<Decompressor> create_decompressor(ByteView prefix) {
  const std::uint32_t magic = read_u32(prefix, 0, std::endian::little);
  if (read_u16(prefix, 0) == 0x1f8b) return std::make_unique<GzipDecompressor>();
  // pzstd starts its output with a skippable frame.
  if (magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
    return std::make_unique<ZstdDecompressor>();
  }
  if (magic == 0x184d2204) return std::make_unique<Lz4Decompressor>();
  return nullptr;
}

}  // namespace pqshake::capture
