#include "workflow/sample_sink.h"

#include <algorithm>
#include <utility>

#include "os/kernel.h"
#include "workflow/environment.h"

namespace pqshake::workflow {

void FileSink::begin_session(const SampleSource& source) {
  Environment environment = describe_host();
  environment.append_range(source.describe_environment());
  writer_.begin_session({.host = os::get_host_name(),
                         .command_line = command_line_,
                         .environment = std::move(environment),
                         .serial = source.is_serial()});
}

void FileSink::add_records(std::vector<SampleRecord> records) {
  for (const SampleRecord& record : records) writer_.add_sample(record.sample, record.facts);
  writer_.save_if_due();
}

void FileSink::end_session(bool is_aborted) { is_aborted ? writer_.commit_samples() : writer_.finish_session(); }

std::vector<Sample> MemorySink::take_samples() {
  std::ranges::sort(samples_, {}, [](const Sample& sample) { return std::pair{sample.cell, sample.index}; });
  return std::exchange(samples_, {});
}

}  // namespace pqshake::workflow
