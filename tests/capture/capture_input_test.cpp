#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "capture/capture_file.h"
#include "capture/input_stream.h"
#include "capture/pcapng_writer.h"

namespace pqshake::capture {
namespace {

ByteBuffer compress_gzip(ByteView input) {
  z_stream stream{};
  EXPECT_EQ(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
  ByteBuffer output(deflateBound(&stream, input.size()));
  stream.next_in = const_cast<std::uint8_t*>(input.data());
  stream.avail_in = input.size();
  stream.next_out = output.data();
  stream.avail_out = output.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  output.resize(stream.total_out);
  deflateEnd(&stream);
  return output;
}

ByteBuffer compress_zstd(ByteView input) {
  ByteBuffer output(ZSTD_compressBound(input.size()));
  output.resize(ZSTD_compress(output.data(), output.size(), input.data(), input.size(), 1));
  return output;
}

ByteBuffer compress_lz4(ByteView input) {
  ByteBuffer output(LZ4F_compressFrameBound(input.size(), nullptr));
  output.resize(LZ4F_compressFrame(output.data(), output.size(), input.data(), input.size(), nullptr));
  return output;
}

File open_memory_file(ByteBuffer& bytes) { return File{::fmemopen(bytes.data(), bytes.size(), "rb")}; }

/// Compressible data: runs of random length and value.
ByteBuffer generate_runs(std::mt19937& random, std::size_t size) {
  ByteBuffer bytes;
  while (bytes.size() < size) bytes.insert(bytes.end(), 1 + random() % 8, static_cast<std::uint8_t>(random()));
  bytes.resize(size);
  return bytes;
}

ByteBuffer read_to_end(InputStream& input, std::mt19937& random) {
  ByteBuffer output;
  for (ByteView chunk; !(chunk = input.peek_bytes(1 + random() % 200'000)).empty();) {
    output.append_range(chunk);
    input.consume_bytes(chunk.size());
  }
  return output;
}

class CompressedInput : public ::testing::TestWithParam<ByteBuffer (*)(ByteView)> {
 protected:
  std::mt19937 random_engine{1};
};

TEST_P(CompressedInput, ConcatenatedFramesYieldTheirConcatenatedContent) {
  for (int round = 0; round < 10; ++round) {
    ByteBuffer expected;
    ByteBuffer compressed;
    for (std::size_t frame_count = 1 + random_engine() % 4; frame_count > 0; --frame_count) {
      const ByteBuffer content = generate_runs(random_engine, 1 + random_engine() % (round % 2 == 0 ? 400'000 : 9));
      expected.append_range(content);
      compressed.append_range(GetParam()(content));
    }
    InputStream input{open_memory_file(compressed)};
    EXPECT_TRUE(read_to_end(input, random_engine) == expected) << round;
    EXPECT_FALSE(input.get_failure()) << round;
  }
}

TEST_P(CompressedInput, TruncationYieldsAPrefixAndIsReported) {
  const ByteBuffer content = generate_runs(random_engine, 1'000'000);
  const ByteBuffer compressed = GetParam()(content);
  for (int round = 0; round < 20; ++round) {
    ByteBuffer truncated = compressed;
    truncated.resize(round == 0 ? compressed.size() - 1 : 4 + random_engine() % (compressed.size() - 4));
    InputStream input{open_memory_file(truncated)};
    const ByteBuffer output = read_to_end(input, random_engine);
    EXPECT_TRUE(std::ranges::starts_with(content, output));
    // At most one block of 128 KiB is lost.
    EXPECT_GE(output.size() + 150'000, content.size() * truncated.size() / compressed.size());
    ASSERT_TRUE(input.get_failure());
    EXPECT_EQ(input.get_failure()->kind, ReadFailure::Kind::truncated);
  }
}

TEST_P(CompressedInput, CorruptionAfterAFrameKeepsThatFrame) {
  const ByteBuffer content = generate_runs(random_engine, 5000);
  ByteBuffer compressed = GetParam()(content);
  compressed.insert(compressed.end(), 100, 0x55);
  InputStream input{open_memory_file(compressed)};
  EXPECT_TRUE(read_to_end(input, random_engine) == content);
  ASSERT_TRUE(input.get_failure());
  EXPECT_EQ(input.get_failure()->kind, ReadFailure::Kind::corrupt);
}

TEST_P(CompressedInput, StopsOnlyPastBothTheSizeAndTheRatioLimit) {
  constexpr DecompressionLimit limit{.minimum_bytes = 1U << 20U, .max_ratio = 50};
  ByteBuffer zeros = GetParam()(ByteBuffer(8U << 20U));
  InputStream limited{open_memory_file(zeros), limit};
  EXPECT_LT(read_to_end(limited, random_engine).size(), 2U << 20U);
  ASSERT_TRUE(limited.get_failure());
  EXPECT_EQ(limited.get_failure()->kind, ReadFailure::Kind::limit_exceeded);

  ByteBuffer ordinary = GetParam()(generate_runs(random_engine, 2U << 20U));
  InputStream unlimited{open_memory_file(ordinary), limit};
  EXPECT_EQ(read_to_end(unlimited, random_engine).size(), 2U << 20U);
}

std::string get_format_name(const ::testing::TestParamInfo<CompressedInput::ParamType>& test) {
  return std::array{"gzip", "zstd", "lz4"}.at(test.index);
}

INSTANTIATE_TEST_SUITE_P(Formats, CompressedInput, ::testing::Values(compress_gzip, compress_zstd, compress_lz4),
                         get_format_name);

TEST(CaptureFile, ReportsACorruptPcapngBlockAfterTheFramesBeforeIt) {
  const ByteBuffer packet(40, 0x45);
  const std::vector<Frame> frames(3, Frame{.ip_packet = packet});
  const ByteBuffer valid = write_pcapng(frames, "");
  const std::size_t last_block = write_pcapng(std::span{frames}.first(2), "").size();
  // The block length, the interface index, the captured length and the trailing block length.
  for (const std::size_t offset : {last_block + 4, last_block + 8, last_block + 20, valid.size() - 4}) {
    ByteBuffer corrupt = valid;
    std::ranges::fill(ByteSpan{corrupt}.subspan(offset, 4), 0xff);
    KeyLog keys;
    CaptureFile capture{open_memory_file(corrupt), "input", keys};
    while (capture.read_frame()) continue;
    EXPECT_THAT(capture.get_damage().value_or(""), ::testing::HasSubstr("input is damaged after packet 2")) << offset;
  }
}

}  // namespace
}  // namespace pqshake::capture
